import fs from 'node:fs';
import { spawn } from 'node-pty';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { makeRepository } from '../rig/repository';
import { CLI, makeSandbox } from '../rig/sandbox';
import { stateOf, Viewer } from '../rig/viewer';

let box;
beforeAll(async () => void (box = await makeSandbox({ agents: false })));
afterAll(() => box.close());

const session = (name) => box.baton('show', name, '--json');

/** Runs the CLI from a shell in a real terminal, which then prints the exit code and whether `stty` is as before. */
function terminal(...args) {
  const size = { cols: 100, rows: 30 };
  const script = `before=$(stty -g); echo earlier text; "$@"; echo "code $?, $([ $before = $(stty -g) ] && echo restored)"; cat`;
  const pty = spawn('/bin/sh', ['-c', script, 'sh', process.execPath, CLI, ...args], {
    ...size,
    cwd: box.project,
    env: box.env,
  });
  const viewer = new Viewer(size);
  pty.onData((data) => viewer.write(data));
  viewer.terminal.onData((answer) => pty.write(answer));
  onTestFinished(() => pty.kill());
  const sees = (text) => expect.poll(() => viewer.text).toMatch(text);
  const resize = (cols, rows) => (viewer.terminal.resize(cols, rows), pty.resize(cols, rows));
  return { viewer, sees, resize, type: (keys) => pty.write(keys) };
}

test('run attaches at the size of the terminal, follows it, and ends with the program', async () => {
  const { viewer, sees, type, resize } = terminal('run', 'shell');
  await sees('READY>');
  type('stty size; echo 日本語\r');
  await sees(/^30 100\n日本語$/m);
  type(`sh -c "trap 'stty size' WINCH; echo $((6 * 7)); while sleep 0.1; do :; done"\r`);
  await sees(/^42$/m);
  resize(90, 20);
  await sees(/^20 90$/m);
  type('\x03');
  await sees(/READY>$/);
  type('seq 5000; exit\r');
  await sees(/5000\n[^]*has ended.\ncode 0, restored/);
  expect(viewer.received.startsWith('earlier text')).toBe(true);
});

test.each(['\x1d', '\x1b[93;5u', '\x1b[27;5;93~'])('%j detaches, and leaves the terminal as it was', async (key) => {
  const { id } = await box.baton('run', 'shell', '--json');
  const modes = String.raw`\e[?1049;1;1003;1004;1006;2004h\e[?25l\e[2;9r\e[31m`;
  await box.baton('send', id, String.raw`stty -opost; printf '${modes}full %s' screen; read x; printf '\nbelow'; cat`);
  const { viewer, sees, type } = terminal('attach', id);
  await sees('full screen');
  expect(viewer.terminal.modes).toMatchObject({ bracketedPasteMode: true, mouseTrackingMode: 'any' });
  type('\r');
  await sees('below');
  expect(viewer.text).toBe((await box.baton('show', id, '--screen')).trimEnd());
  type(key);
  await sees(/earlier text[^]*Detached[^]*code 0, restored/);
  const { modes: after, screen, cursor } = stateOf(viewer.terminal);
  expect([after, screen, cursor[2]]).toEqual([stateOf(new Viewer().terminal).modes, 'normal', false]);
  expect(await session(id)).toMatchObject({ status: 'idle' });
});

test('a turn that ends in front of the user is read, and one after detaching is not', async () => {
  const { sees, type } = terminal('run', 'demo', '--name', 'watched');
  await sees('scripted demo');
  type('hello\r');
  await sees('y to allow');
  type('y');
  await expect.poll(() => session('watched')).toMatchObject({ status: 'idle', unread: false });
  type('again\r\x1d');
  await sees('Detached');
  await expect.poll(() => session('watched')).toMatchObject({ status: 'needs-you' });
  await box.baton('answer', 'watched', (await session('watched')).requests[0].id, 'deny');
  await expect.poll(() => session('watched')).toMatchObject({ status: 'idle', unread: true });
});

test('it shows the same rows while a phone has the size', async () => {
  const { viewer, sees, type } = terminal('run', 'shell', '--name', 'shared');
  await sees('READY>');
  type('seq 100\r');
  await sees(/100\nREADY>/);
  const client = box.connect();
  await expect.poll(() => client.overview.value).toBeDefined();
  const { id } = await session('shared');
  client
    .terminal(id, { resize() {}, write: (_, parsed) => parsed() }, { cols: 45, rows: 10 })
    .input('until stty size|grep 45; do :; done\r');
  await sees(/99\n100\nREADY> until .*\n10 45\nREADY>$/);
  expect(viewer.terminal.buffer.active.cursorY).toBe(9);
});

test('it stays through a restart, and fails when the program does', async () => {
  const { sees, type } = terminal('run', 'shell', '--name', 'fragile');
  await sees('READY>');
  const { id, launch } = await session('fragile');
  await box.connect().call('restart', { session: id, launch });
  await sees(/READY>[^]*READY>/);
  type('kill -9 $$\r');
  await sees(/fragile failed.*signal 9[^]*code 1, restored/);
  await terminal('attach', id).sees(/baton resume \w+`.\ncode 1/);
  await terminal('resume', id).sees(/Attached[^]*READY>$/);
  expect(await session(id)).toMatchObject({ status: 'idle' });
});

test('a slow command counts its seconds, and leaves no trace of that', async () => {
  const repository = makeRepository(`${box.root}/slow`, { 'a.txt': 'a' });
  repository.write({ 'a.txt': 'b' });
  fs.writeFileSync(
    `${repository.folder}/.git/hooks/pre-commit`,
    '#!/bin/sh\nuntil [ -e .git/go ]; do sleep .05; done',
    { mode: 0o755 },
  );
  await box.baton('run', 'shell', '--name', 'slow', '--cwd', repository.folder);
  const { sees } = terminal('commit', 'slow', '-m', 'Change a');
  await sees(/Committing… \d+ s/);
  repository.write({ '.git/go': '' });
  await sees(/earlier text\nCommitted \w+\.\ncode 0/);
});

test('it says so when the host dies', async () => {
  const { sees } = terminal('run', 'demo');
  await sees('scripted demo');
  process.kill((await box.baton('status', '--json')).pid, 'SIGKILL');
  // The next host may be there before the command has noticed.
  await sees(/(host is not running|cut off when Baton's host stopped)[^]*code 1, restored/);
  // Only a host can end the sessions that the file has left in tmux.
  await box.baton('start');
});
