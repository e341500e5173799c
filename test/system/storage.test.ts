import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import WebSocket from 'ws';
import { when } from '../../src/client/when';
import { MAX_STORED_SESSIONS } from '../../src/protocol/limits';
import { pairSealed } from '../../src/seal/device';
import { openSocket } from '../../src/seal/websocket';
import { CLI, makeSandbox, ROOT } from '../rig/sandbox';
import { watchSession } from '../rig/session';
import { isAlive } from '../rig/stand-in';

const FIXTURE = path.join(ROOT, 'test/fixtures/format-1');
const read = (file) => fs.readFileSync(file, 'utf8');

async function sandbox() {
  const box = await makeSandbox({ agents: false });
  onTestFinished(box.close);
  return box;
}

/** A shell in tmux, with its process id. */
async function startShell(box, client) {
  const { id } = await client.post('run', { agent: 'shell', cwd: box.project, args: [], env: box.env });
  const shell = watchSession(client, id);
  await shell.send('echo "pid=$$."');
  await expect.poll(shell.screen).toMatch(/pid=\d+\./);
  await shell.until(() => !shell.queue.length);
  return Object.assign(shell, { pid: Number(/pid=(\d+)/.exec(await shell.screen())[1]) });
}

test('a home in the first format opens whole', async () => {
  const box = await sandbox();
  fs.cpSync(path.join(FIXTURE, 'home'), box.paths.home, { recursive: true });
  for (const file of [box.paths.state, path.join(box.paths.sessions, 'demo/session.json')]) {
    fs.writeFileSync(file, read(file).replace('/PROJECT', box.project).replace('/BATON_HOME', box.paths.home));
  }
  expect(await box.baton('config', 'profiles.fast.args', '--json')).toEqual(['--model', 'haiku']);
  const client = box.connect();
  const demo = watchSession(client, 'demo');
  await demo.until(() => demo.items.length && client.overview.value.sessions.every(({ cutOff }) => cutOff));
  expect(client.overview.value).toMatchObject({
    problems: [],
    projects: [{ path: box.project }],
    sessions: [{ name: 'demo', title: 'Scripted demo' }, { name: 'shell' }],
    devices: [{ name: 'Phone', push: { state: 'on', previews: true, muted: ['demo'] } }],
  });
  expect(demo.texts('user')).toEqual(['Fix the greeting', 'Once more']);
  expect(demo.items.find(({ kind, by }) => kind === 'tool' && by)).toMatchObject({ by: 'Phone' });
  expect(demo.queue).toMatchObject([
    { text: 'Queued: 日本語', state: 'queued', by: 'Phone', files: [{ name: 'notes.txt' }] },
    { text: 'Timed', at: Date.UTC(2100, 0) },
  ]);
  const keys = JSON.parse(read(path.join(FIXTURE, 'phone.json')));
  const socket = openSocket(WebSocket, (await client.call('status', {})).url);
  expect(await pairSealed(socket, keys, {})).toBe(client.overview.value.devices[0].id);

  await client.call('restart', { session: 'demo', launch: demo.state.launch });
  await client.call('resumeQueue', { session: 'demo' });
  const file = await demo.until(() => /^Queued: 日本語\s+Attached file: (.*)/.exec(demo.texts('user').at(-1))?.[1]);
  expect(read(file)).toBe('Notes\n');
});

test('one stored session too many is refused until another is removed', async () => {
  const box = await sandbox();
  const record = JSON.parse(read(path.join(FIXTURE, 'home/sessions/shell/session.json')));
  const ended = { status: 'exited', reason: 'Stopped.', at: 0 };
  for (let id = 0; id < MAX_STORED_SESSIONS; id++) {
    const folder = path.join(box.paths.sessions, `s${id}`);
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(path.join(folder, 'session.json'), JSON.stringify({ ...record, name: `s${id}`, ended }));
  }
  expect((await box.exec(['run', 'demo', '--detach'])).stderr).toContain('sessions. Remove some');
  await box.baton('remove', 's0');
  expect((await box.exec(['run', 'demo', '--detach'])).code).toBe(0);
});

test.for([
  ['cut short', (text) => text.slice(0, text.length / 2), 'Could not read'],
  ['from a newer Baton', (text) => JSON.stringify({ ...JSON.parse(text), version: 99 }), 'A newer Baton'],
])('files that are %s are named and kept, and their agents run on', async ([, spoil, cause]) => {
  const box = await sandbox();
  await box.baton('config', 'maxSessions', '9');
  const client = box.connect();
  const shells = [await startShell(box, client), await startShell(box, client), await startShell(box, client)];
  const { config, state, bridge, sessions, run } = box.paths;
  const record = path.join(sessions, shells[0].id, 'session.json');
  const note = path.join(run, 'launches', shells[1].state.launch, 'launch.json');
  const whole = new Map([config, state, bridge, record, note].map((file) => [file, read(file)]));
  const restartWith = async (change) => {
    await expect.poll(() => client.call('shutdown', { ifIdle: true })).toBe(true);
    await when(() => client.link.value.state === 'offline');
    for (const [file, text] of whole) fs.writeFileSync(file, change(text));
    const { stderr } = await box.exec(['list']);
    client.wake();
    await when(() => client.link.value.state === 'online');
    return stderr.trim();
  };

  const said = await restartWith(spoil);
  await client.call('addProject', { path: box.home });
  const refusals = [await box.exec(['config', 'maxSessions', '5']), await box.exec(['revoke', '--all'])];
  expect(refusals.map(({ stderr }) => stderr)).toEqual([0, 1].map(() => expect.stringContaining(cause)));
  for (const [file, text] of whole) {
    const problem = client.overview.value.problems.find((each) => each.includes(file));
    expect(problem, file).toContain(cause);
    expect(said).toContain(problem);
    expect(read(file)).toBe(spoil(text));
  }
  await shells[2].send('echo $((6 * 7))!');
  await expect.poll(shells[2].screen).toContain('42!');
  fs.writeFileSync(config, whole.get(config));
  await expect.poll(() => client.overview.value.problems).toHaveLength(whole.size - 1);

  expect(await restartWith((text) => text)).toBe('');
  for (const shell of shells) {
    await shell.status('idle');
    expect(isAlive(shell.pid)).toBe(true);
  }
});

/** A host whose home is a small disk, in a mount namespace. From outside, that disk is at `seen`. */
async function onOwnDisk() {
  const box = await sandbox();
  const { home } = box.paths;
  fs.mkdirSync(home);
  const mount = 'mount -t tmpfs -o size=64m none "$0" && echo && exec cat';
  const holder = spawn('unshare', ['--mount', 'sh', '-c', mount, home]);
  await once(holder.stdout, 'readable');
  const inside = (...command) =>
    execFileSync('nsenter', ['--mount', `--target=${holder.pid}`, ...command], { env: box.env, stdio: 'pipe' });
  const baton = (...args) => inside(process.execPath, CLI, ...args).toString();
  const seen = `/proc/${holder.pid}/root${home}`;
  onTestFinished(() => (baton('stop'), void holder.stdin.end()));
  baton('start');
  fs.symlinkSync(path.join(seen, 'run'), box.paths.run);
  const client = box.connect();
  const fill = () => expect(() => fs.writeFileSync(`${seen}/fill`, Buffer.alloc(64 << 20))).toThrow('ENOSPC');
  const remount = (mode) => inside('mount', '-o', `remount,bind,${mode}`, home);
  const faults = {
    full: { begin: fill, end: () => fs.rmSync(`${seen}/fill`) },
    'read-only': { begin: () => remount('ro'), end: () => remount('rw') },
  };
  return { box, client, baton, seen, faults };
}

describe('a disk', () => {
  test.for([
    ['full', 'no space left'],
    ['read-only', 'read-only file system'],
  ])('that is %s refuses new work, stops none, and is caught up with', async ([kind, cause]) => {
    const { box, client, baton, seen, faults } = await onOwnDisk();
    const shell = await startShell(box, client);
    const demo = watchSession(client, baton('run', 'demo', '--detach', '--cwd', box.project).trim());
    await demo.send('first');
    const request = await demo.request();
    await demo.send('second');
    const files = ['state.json', 'bridge.json', `sessions/${demo.id}/session.json`].map((name) => `${seen}/${name}`);
    const before = files.map(read);

    faults[kind].begin();
    for (const args of [
      ['send', demo.id, 'third'],
      ['run', 'demo', '--detach'],
      ['config', 'maxSessions', '5'],
    ]) {
      expect(() => baton(...args)).toThrow(cause);
    }
    expect(await demo.answer(request, 'allow')).toBe('delivered');
    await demo.until(() => demo.timeline.state.value.paused);
    expect(demo.queue).toMatchObject([{ text: 'second', state: 'queued' }]);
    expect(client.overview.value.problems.join()).toContain(cause);
    expect(baton('status')).toContain(cause);
    shell.keys('echo $((6 * 7))!\r');
    await expect.poll(shell.screen).toContain('42!');
    expect(files.map(read)).toEqual(before);
    if (kind === 'full') {
      shell.keys('exit 7\r');
      await shell.until(() => shell.state.reason === 'Shell ended with code 7.');
    }

    faults[kind].end();
    await expect.poll(() => client.overview.value.problems).toEqual([]);
    expect(JSON.parse(read(files[2]))).toMatchObject({ paused: true, queue: [{ text: 'second' }] });
    await client.call('resumeQueue', { session: demo.id });
    await demo.request();
    expect(demo.texts('user')).toEqual(['first', 'second']);

    baton('stop');
    faults[kind].begin();
    expect(() => baton('start')).toThrow(new RegExp(`${cause}.*Check the disk`));
    faults[kind].end();
    expect(JSON.parse(baton('list', '--json'))).toHaveLength(2);
  });
});
