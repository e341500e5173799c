import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { storePath } from '../../src/agents/opencode/store';
import { randomId } from '../../src/protocol/ids';
import { useAgent } from '../rig/agent';
import { usersServer } from '../rig/opencode';
import { watchSession } from '../rig/session';

const rig = useAgent('opencode');
const history = (query = {}) => rig.client.call('history', query);
const prompt = (api, id, text, route = 'prompt_async') =>
  api.post(`/session/${id}/${route}`, { parts: [{ type: 'text', text }] });

async function join(url, password) {
  const args = { id: randomId(), agent: 'opencode', cwd: rig.box.project, args: [], env: rig.box.env };
  return watchSession(rig.client, (await rig.client.call('run', { ...args, join: { url, password } })).id);
}

test('an OpenCode that was never used has no history, and is not started for it', async () => {
  expect(await history()).toEqual({ conversations: [], problems: [] });
  expect(fs.existsSync(path.dirname(storePath(rig.box.env)))).toBe(false);
  const { agents } = await rig.client.call('doctor', { agent: 'opencode' });
  expect(agents).toMatchObject([{ status: 'ready', summary: expect.stringContaining('0 credentials') }]);
});

test("the user's server is joined in the middle of its work, and outlives the session", async () => {
  const { url, api, stop } = await usersServer(rig.box, 'open sesame');
  const failure = (...args) =>
    join(...args).then(async (agent) => (await agent.status('failed'), agent.state.reason), String);
  expect(await failure(url, 'wrong')).toContain('refused the password');
  expect(await failure(url)).toContain('needs a password');
  expect(await failure(rig.box.model.url)).toContain('No OpenCode server answers');

  const { id } = await api.post('/session');
  await prompt(api, id, 'mock:bash echo joined');
  await expect.poll(() => api.get('/permission')).toHaveLength(1);
  const agent = await join(url, 'open sesame');
  await agent.answer(await agent.request(), 'allow');
  await agent.said('Tool finished: joined');
  expect(agent.state.conversation).toBe(id);
  await rig.client.call('stop', { session: agent.id, launch: agent.state.launch });
  await agent.status('exited');
  expect(await api.get('/global/health')).toMatchObject({ healthy: true });

  await rig.client.call('restart', { session: agent.id, launch: agent.state.launch });
  await agent.status('idle');
  await stop();
  await agent.status('failed');
  expect(agent.state.reason).toContain('no longer answers');
});

test('a conversation that runs outside is followed, and forked to continue', async () => {
  const { api } = await usersServer(rig.box, 'secret');
  const { id } = await api.post('/session');
  await prompt(api, id, 'Ünique start', 'message');
  expect((await history({ text: 'üNIQUE' })).conversations).toMatchObject([
    { id, cwd: rig.box.project, running: false },
  ]);
  const view = watchSession(rig.client, id);
  await view.until(() => view.items.length === 2);
  await prompt(api, id, 'mock:bash touch never');
  await view.until(() => view.items.some(({ tool }) => tool?.input === 'touch never'));
  expect((await history({ id })).conversations).toMatchObject([{ running: true }]);

  const forked = await rig.client.call('continue', { id: randomId(), conversation: id, env: rig.box.env });
  const agent = watchSession(rig.client, forked.id);
  await agent.send('mine now');
  await agent.said('You said: mine now');
  expect(agent.state.conversation).not.toBe(id);
  expect(agent.texts('user')).toEqual(['Ünique start', 'mock:bash touch never', 'mine now']);
});

test('2,000 conversations are listed, and a long one with damage pages back whole', async () => {
  if (!fs.existsSync(storePath(rig.box.env))) await rig.start();
  const fill = `
    const db = new (require('bun:sqlite').Database)(process.env.STORE);
    db.run('pragma busy_timeout = 10000');
    const say = (session, id, time, role, part) => {
      db.run('insert into message values (?, ?, ?, ?, ?)', [id, session, time, time, JSON.stringify({ role })]);
      db.run('insert into part values (?, ?, ?, ?, ?, ?)', ['prt' + id, id, session, time, time, part]);
    };
    const text = (text) => JSON.stringify({ type: 'text', text });
    db.transaction(() => {
      for (let n = 0; n < 2000; n++) {
        db.run("insert into session (id, project_id, slug, directory, title, version, time_created, time_updated) values (?, 'global', '', ?, ?, '1', 1, 1)", ['ses_' + n, '/p' + (n % 9), 'Filler ' + n]);
        say('ses_' + n, 'msg_' + n, 1, 'user', text('words'));
      }
      for (let n = 100; n < 300; n++) {
        say('ses_0', 'msg_0_' + n, 10 + Math.floor(n / 3), n % 2 ? 'assistant' : 'user', n === 201 ? '{"cut' : text('line ' + n));
      }
    }).immediate();`;
  const env = { ...rig.box.env, BUN_BE_BUN: '1', STORE: storePath(rig.box.env) };
  execFileSync(path.join(rig.box.bin, 'opencode'), ['-e', fill], { env });
  expect((await history({ text: 'filler' })).conversations).toHaveLength(2000);
  expect((await history({ text: 'LINE 299' })).conversations).toMatchObject([{ id: 'ses_0', title: 'Filler 0' }]);
  const items = [];
  for (let older = true; older;) {
    const page = await rig.client.call('page', { session: 'ses_0', before: items[0]?.cursor });
    items.unshift(...page.items);
    older = page.older;
  }
  const lines = Array.from({ length: 200 }, (_, n) =>
    n === 101 ? expect.stringContaining('left out') : `line ${n + 100}`,
  );
  expect(items.map(({ text }) => text)).toEqual(['words', ...lines]);
});
