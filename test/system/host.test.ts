import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { when } from '../../src/client/when';
import { dialHost } from '../../src/local/dial';
import { Channel, LOCAL_WINDOW } from '../../src/protocol/channel';
import { MAX_FRAME, MAX_PROMPT } from '../../src/protocol/limits';
import { makeSandbox } from '../rig/sandbox';
import { runSession, watchSession } from '../rig/session';

async function started(options?) {
  const box = await makeSandbox(options);
  onTestFinished(box.close);
  await box.baton('start');
  const client = box.connect();
  await client.call('addProject', { path: box.project });
  const start = async (agent, more = {}) => {
    const { id } = await client.post('start', { agent, cwd: box.project, ...more });
    return watchSession(client, id);
  };
  const again = async (end) => {
    await end();
    await when(() => client.link.value.state === 'offline');
    await box.baton('start');
    client.wake();
    await when(() => client.link.value.state === 'online');
  };
  const crash = () => again(async () => process.kill((await client.call('status', {})).pid, 'SIGKILL'));
  return { box, client, start, again, crash };
}

const bare = () => started({ agents: false });

test('of many hosts that start at once one stays, also under a long path and after a crash', async () => {
  const box = await makeSandbox({ agents: false });
  const env = { BATON_HOME: path.join(box.root, 'a long näme '.repeat(10)) };
  onTestFinished(() => box.exec(['stop'], { env }).then(box.close));
  const hosts = () => fs.readFileSync(path.join(env.BATON_HOME, 'host.log'), 'utf8').match(/(?<=as process )\d+/g);
  for (const round of [1, 2]) {
    const results = await Promise.all(Array.from({ length: 5 }, () => box.exec(['start'], { env })));
    expect(results.map(({ stderr }) => stderr).join('')).toBe('');
    expect(hosts()).toHaveLength(round);
    if (round === 1) process.kill(Number(hosts()[0]), 'SIGKILL');
  }
});

test('stored files are private, and hold no environment value; the log holds no prompt', async () => {
  const { box, client } = await bare();
  const demo = await runSession(box, client, 'demo', { env: { SECRET: 'hunter2' } });
  await demo.send('a private thought');
  await demo.request();
  const files = fs.readdirSync(box.paths.home, { recursive: true }).filter((name) => !name.startsWith('app'));
  for (const file of ['', ...files].map((name) => path.join(box.paths.home, name))) {
    const stat = fs.statSync(file);
    if (!stat.isSocket()) expect([file, stat.mode & 0o077]).toEqual([file, 0]);
    if (stat.isFile()) expect(fs.readFileSync(file, 'utf8')).not.toContain('hunter2');
  }
  expect(fs.readFileSync(box.paths.log, 'utf8')).not.toContain('private thought');
});

test("an agent gets the login shell's environment and the config's, and nothing of the host's", async () => {
  const { box, client, start } = await bare();
  await box.exec(['restart'], { env: { ONLY_IN_HOST: 'leaked' } });
  await expect.poll(() => client.call('config', { key: 'env.FROM_CONFIG', value: 'config' })).toBe('(hidden)');
  fs.appendFileSync(path.join(box.home, '.profile'), 'export FROM_PROFILE=profile\n');
  const shell = await start('shell');
  await shell.send('echo "[$FROM_PROFILE $FROM_CONFIG $ONLY_IN_HOST$ELECTRON_RUN_AS_NODE$BATON_TOKEN]"');
  await expect.poll(shell.screen).toContain('[profile config ]');
});

test('Claude Code is found on a PATH that only the profile sets', async () => {
  const { box, start } = await started();
  await box.exec(['restart'], { env: { PATH: box.desktopEnv.PATH, ANTHROPIC_BASE_URL: undefined } });
  const claude = await start('claude');
  await claude.send('hello');
  await claude.said('You said: hello');
  expect(claude.state).toMatchObject({ name: 'claude', cwd: box.project });
});

test('a missing, old or crashing agent and a lost folder each name the cause and the next step', async () => {
  const { box, client, start } = await bare();
  const install = (script) => fs.writeFileSync(path.join(box.bin, 'claude'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  await expect(start('claude')).rejects.toThrow(/was not found. Install it with .* looked for "claude" in .*bin/);
  await expect(start('nobody')).rejects.toThrow('The agents are claude');
  await expect(start('demo', { cwd: box.home })).rejects.toThrow('no known project');
  expect(client.overview.value.sessions).toEqual([]);

  install('echo 1.0.0');
  await expect(start('claude')).rejects.toThrow('too old');
  install(
    '[ "$1" = --version ] && echo 2.1.200 && exit; until [ "$1" = --settings ]; do shift; done; cp "$2" settings; echo "Out of cheese"; exit 3',
  );
  const crashed = await start('claude');
  await crashed.status('failed');
  expect(crashed.state.reason).toMatch(/code 3: "Out of cheese".*Resume/);
  // An older version would stop at a warning about a hook that it does not know.
  expect(JSON.parse(fs.readFileSync(path.join(box.project, 'settings'), 'utf8')).hooks).not.toHaveProperty('Interrupt');

  fs.rmSync(box.project, { recursive: true });
  const gone = /does not exist.*another folder/;
  await expect(start('demo')).rejects.toThrow(gone);
  await expect(client.call('restart', { session: crashed.id, launch: crashed.state.launch })).rejects.toThrow(gone);
});

test('a start or a prompt that is sent again acts once, also after a crash or a removal', async () => {
  const { box, client, crash } = await bare();
  const start = () => client.call('start', { id: 'one', agent: 'demo', cwd: box.project });
  const prompt = (id) => client.call('prompt', { id, session: 'one', text: id });
  await Promise.all([start(), start()]);
  const demo = watchSession(client, 'one');
  for (const id of ['first', 'first', 'second']) await prompt(id);
  await demo.request();
  await crash();
  await Promise.all([start(), prompt('first'), prompt('second')]);
  await demo.until(() => demo.timeline.state.value.paused);
  expect(client.overview.value.sessions).toMatchObject([{ status: 'exited', requests: [], queued: 1 }]);
  expect(demo.state.reason).toContain('Resume');
  expect(demo.texts('user')).toEqual(['first']);
  expect(demo.items.at(-1).tool.state).toBe('stopped');

  await client.call('remove', { session: 'one' });
  await start();
  expect(client.overview.value.sessions).toEqual([]);
});

test('a prompt that a crash cut off is looked for in history, and in doubt is never sent again', async () => {
  const { box, client, start, again } = await bare();
  const demo = await start('demo');
  await demo.send('arrived');
  await demo.request();
  const file = path.join(box.paths.sessions, demo.id, 'session.json');
  await again(async () => {
    await box.baton('stop');
    const sending = (text, after?) => ({ id: `${text}${after}`, text, by: 'Desk', state: 'sending', after });
    const queue = [sending('arrived'), sending('arrived', demo.items[0].id), sending('lost')];
    fs.writeFileSync(file, JSON.stringify({ ...JSON.parse(fs.readFileSync(file, 'utf8')), ended: null, queue }));
  });
  await client.call('restart', { session: demo.id, launch: demo.state.launch });
  await demo.send('next');
  await demo.until(() => demo.texts('user').includes('next') && demo.queue.length === 2);
  expect(demo.texts('user')).toEqual(['arrived', 'next']);
  expect(demo.queue).toMatchObject([
    { text: 'arrived', state: 'unconfirmed' },
    { text: 'lost', state: 'unconfirmed' },
  ]);
});

test('a damaged or newer file is reported and left as it is, and the rest works', async () => {
  const { box, client, start, again } = await bare();
  const [damaged, whole] = [await start('demo'), await start('demo')];
  const files = {
    [path.join(box.paths.sessions, damaged.id, 'session.json')]: '{"version":1,"na',
    [box.paths.state]: '{"version":99}',
  };
  await again(async () => {
    await box.baton('stop');
    for (const [file, text] of Object.entries(files)) fs.writeFileSync(file, text);
  });
  await client.call('addProject', { path: box.project });
  const added = await start('demo');
  expect(client.overview.value.sessions.map(({ id }) => id)).toEqual([whole.id, added.id]);
  expect(client.overview.value.problems.join('\n')).toMatch(/A newer Baton wrote .*state.json.*Could not read/s);
  for (const [file, text] of Object.entries(files)) expect(fs.readFileSync(file, 'utf8')).toBe(text);
});

test('a prompt that is refused stays in the outbox with its cause', async () => {
  const { client, start } = await bare();
  const demo = await start('demo');
  await expect(demo.send('x'.repeat(MAX_PROMPT + 1))).rejects.toThrow('at most');
  expect(client.outbox.letters.value).toMatchObject([{ error: expect.stringContaining('Save it as a file') }]);
});

test('bad frames, a wrong token and another protocol end only their own connection', async () => {
  const { box, client, start } = await bare();
  const demo = await start('demo');
  const ends = async (act, token?) => {
    const duplex = await dialHost(box.paths, token);
    const received = [];
    await new Promise((closed) =>
      act(new Channel(duplex, LOCAL_WINDOW, (each) => received.push(each), closed), duplex),
    );
    return received;
  };
  const hello = { t: 'hello', protocol: 1 };
  const remove = { t: 'call', id: 1, command: 'remove', args: { session: demo.id } };
  expect(await ends((channel) => [hello, remove].forEach((each) => channel.send(each)), 'wrong')).toMatchObject([
    { code: 'token' },
  ]);
  expect(await ends((channel) => channel.send(remove))).toEqual([]);
  expect(await ends((_, duplex) => duplex.send(Uint8Array.of(0, 123)))).toEqual([]);
  expect(await ends((_, duplex) => duplex.send(new Uint8Array(MAX_FRAME + 1)))).toEqual([]);
  expect(await ends((channel) => channel.send({ ...hello, protocol: 0 }))).toMatchObject([{ code: 'update-client' }]);
  expect(await ends((channel) => channel.send({ ...hello, protocol: 2 }))).toMatchObject([{ code: 'update-host' }]);
  await expect(client.call('remove', { session: '../..' })).rejects.toThrow('An id is');
  await expect(client.call('constructor', {})).rejects.toThrow('does not know');
  expect(demo.state.status).toBe('idle');
});

test('a broken config shows its present fault only, and none once it is repaired', async () => {
  const { box, client } = await bare();
  const problems = () => client.overview.value.problems;
  fs.writeFileSync(box.paths.config, '{');
  await when(() => problems().join().includes('not valid JSON'));
  fs.writeFileSync(box.paths.config, '{ "maxSessions": 0 }');
  await when(() => problems().length === 1 && problems()[0].includes('maxSessions'));
  fs.writeFileSync(box.paths.config, '{}');
  await expect.poll(problems).toEqual([]);
});

test('a restart that crosses a removal starts no agent and stores nothing', async () => {
  const { box, client, start } = await bare();
  await start('shell');
  const [{ id: session, launch }] = client.overview.value.sessions;
  const [, restarted] = await Promise.allSettled([
    client.call('remove', { session }),
    client.call('restart', { session, launch }),
  ]);
  expect(restarted).toMatchObject({ reason: { code: 'no-session' } });
  expect(fs.readdirSync(box.paths.sessions)).toEqual([]);
});
