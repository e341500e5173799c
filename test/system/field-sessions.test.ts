import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { runningIn } from '../../src/agents/claude/state-file';
import { randomId } from '../../src/protocol/ids';
import { useAgent } from '../rig/agent';
import { pairDevice } from '../rig/device';
import { runSession, watchSession } from '../rig/session';

const rig = useAgent('claude');

test('a frozen agent that ignores an interrupt is reported, until it does respond', async () => {
  const claude = await rig.start();
  await claude.send('mock:gate frozen');
  await claude.until(() => claude.texts('assistant').length);
  const { pid } = runningIn(rig.box.claudeHome).find(({ sessionId }) => sessionId === claude.state.conversation);
  const reported = () => claude.texts('notice').some((text) => /not responding.*Stop or restart/.test(text));
  process.kill(pid, 'SIGSTOP');
  try {
    await claude.interrupt();
    await claude.until(reported);
  } finally {
    process.kill(pid, 'SIGCONT');
  }
  await claude.status('idle');
  await expect.poll(reported).toBe(false);
});

test('three prompts behind a busy turn run in order after their phone has left', async () => {
  const claude = await rig.start();
  await claude.send('mock:gate left');
  await claude.until(() => claude.texts('assistant').length);
  const { client } = await pairDevice((await rig.client.call('pair', { route: 'loopback' })).url);
  const texts = ['one', 'two', 'three'];
  await Promise.all(texts.map((text) => client.post('prompt', { session: claude.id, text })));
  client.close();
  rig.box.model.release('left');
  await claude.said('You said: three');
  expect(claude.texts('user')).toEqual(['mock:gate left', ...texts]);
});

test('messages appear in 日常工具/app, directly and through a symlink, and after a restart', async () => {
  const direct = await rig.start({ folder: '日常工具/app' });
  const link = path.join(rig.box.root, 'work', 'link');
  fs.symlinkSync(path.dirname(direct.cwd), link);
  const cwd = path.join(link, 'app');
  const linked = await runSession(rig.box, rig.client, 'claude', { cwd, env: { PWD: cwd } });
  for (const session of [direct, linked]) {
    await session.send(`from ${session.id}`);
    await session.said(`You said: from ${session.id}`);
  }
  await rig.client.call('restart', { session: linked.id, launch: linked.state.launch });
  await linked.send('again');
  await linked.said('You said: again');
  expect(linked.texts('user')).toEqual([`from ${linked.id}`, 'again']);
});

test('a new session gets the new default Node while tmux is still up, and the old one keeps its own', async () => {
  const { box, client } = rig;
  await client.call('addProject', { path: box.project });
  const startWith = async (version) => {
    const bin = path.join(box.root, version);
    fs.mkdirSync(bin);
    fs.writeFileSync(path.join(bin, 'node'), `#!/bin/sh\necho node-${version}\n`, { mode: 0o755 });
    fs.appendFileSync(path.join(box.home, '.profile'), `export PATH=${bin}:$PATH\n`);
    const { id } = await client.call('start', { id: randomId(), agent: 'shell', cwd: box.project, runtime: 'tmux' });
    onTestFinished(() => client.call('remove', { session: id }));
    return watchSession(client, id);
  };
  const sessions = { v20: await startWith('v20'), v22: await startWith('v22') };
  for (const [version, session] of Object.entries(sessions)) {
    await session.send('node');
    await expect.poll(session.screen).toContain(`node-${version}`);
    expect(session.state.durable).toBe(true);
  }
});
