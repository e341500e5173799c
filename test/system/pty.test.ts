import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { spawnPty } from '../../src/runtime/pty';
import { Screen } from '../../src/runtime/screen';
import { findTmux } from '../../src/runtime/tmux/find';
import { adoptPane, spawnPane } from '../../src/runtime/tmux/pane';
import { stateOf, Viewer } from '../rig/viewer';
import { isAlive } from '../rig/stand-in';

const tmux = await findTmux(process.env);
const inTmux = (launch, screen) => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'baton-tmux-'));
  const program = spawnPane({ tmux: tmux.path, folder, name: 'test' }, launch, screen);
  onTestFinished(() => program.stop().then(() => fs.rmSync(folder, { recursive: true })));
  return program;
};

/** An emulator that takes `delay` ms to acknowledge, and sends its own answers as a real terminal would. */
function watch(screen, { local = false, delay = 0, size = undefined } = {}) {
  const viewer = new Viewer();
  const take = (data) => {
    viewer.write(data);
    setTimeout(() => attachment.parsed(data.length), delay);
  };
  const attachment = screen.attach({
    local,
    size,
    screen: ({ cols, rows }, data) => (viewer.terminal.resize(cols, rows), take(data)),
    output: take,
  });
  viewer.terminal.onData((data) => attachment.input(data));
  return { viewer, ...attachment };
}

describe.each([
  ['on a direct PTY', spawnPty],
  ['in tmux', inTmux],
])('a POSIX program %s', (_, spawn) => {
  function start(file, args, cwd = os.tmpdir()) {
    const screen = new Screen({ cols: 80, rows: 24 });
    const program = spawn({ file, args, cwd, env: { PATH: process.env.PATH } }, screen);
    onTestFinished(() => program.stop().then(() => screen.dispose()));
    return { screen, program, text: () => screen.text() };
  }
  const shell = (script) => start('/bin/sh', ['-c', script]);

  test('arguments reach the program as text', async () => {
    const args = ['two words', '$(id) `id` %PATH% "q" \\', '', '日本語', ';', 'a;', '#{pid}\n~'];
    const { program, text } = start(process.execPath, ['-p', 'JSON.stringify(process.argv.slice(1))', ...args]);
    expect(await program.exited).toEqual({ code: 0 });
    expect(JSON.parse(text())).toEqual(args);
  });

  test('starts in a folder of any name', async () => {
    const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), '#{pid} #(x) $a;')));
    onTestFinished(() => fs.rmdirSync(folder));
    const { program, text } = start('/bin/pwd', [], folder);
    await program.exited;
    expect(text()).toBe(folder);
  });

  test('gets extended keys and mouse reports as they were sent', async () => {
    const keys = '\x1b[13;2u\x1b\r\x1b[<0;3;4M\x00\x02é';
    const { program, text } = shell(`stty raw -echo; printf 'ready '; head -c ${Buffer.byteLength(keys)} | cksum`);
    await expect.poll(text).toBe('ready');
    program.write(keys);
    await program.exited;
    expect(text()).toBe(`ready ${execFileSync('cksum', { input: keys })}`.trim());
  });

  test('has its last output on the screen when it has exited', async () => {
    const { screen, program } = shell('seq -f "%g 日本語" 30000; exit 3');
    expect(await program.exited).toEqual({ code: 3 });
    expect(screen.rows().slice(0, -1)).toEqual(Array.from({ length: 23 }, (_, i) => `${29_978 + i} 日本語`));
    expect(screen.program).toBeUndefined();
  });

  test('reports the signal that ended it', async () => {
    expect(await shell('kill -9 $$').program.exited).toEqual({ code: 137, signal: 9 });
  });

  test('gets one answer to a query, however many emulators watch', async () => {
    const { screen, program, text } = shell(
      String.raw`stty -echo; printf '\033[6n\033[casked'; read x; echo "$x" | cat -v`,
    );
    for (const local of [true, false]) watch(screen, { local });
    await expect.poll(text).toBe('asked');
    program.write('\r');
    await program.exited;
    // A tmux that was built with sixel images adds the 4.
    expect(text().replace(';4c', 'c')).toBe('asked^[[1;1R^[[?1;2c');
  });

  test('sees the size of the viewer that typed', async () => {
    const { screen, text } = shell('while read x; do stty size; done');
    const desk = watch(screen, { size: { cols: 160, rows: 48 } });
    watch(screen).input('\r', { cols: 45, rows: 30 });
    await expect.poll(text).toContain('30 45');
    // tmux holds a second resize back for a moment.
    await expect.poll(() => (desk.input('\r'), text())).toContain('48 160');
  });

  test('floods past a slow viewer, which can interrupt it and ends up with the same screen', async () => {
    const { screen, program, text } = shell('trap "echo interrupted; exit" INT; seq 1000000000');
    const phone = watch(screen, { delay: 150 });
    await expect.poll(() => Number(screen.rows()[0])).toBeGreaterThan(500_000);
    phone.input('\x03');
    await program.exited;
    expect(text()).toMatch(/interrupted$/);
    await expect.poll(() => stateOf(phone.viewer.terminal)).toEqual(stateOf(screen.emulator.terminal));
    expect(phone.viewer.received.length).toBeLessThan(1_000_000);
  });

  test('gets a paste whole that is far larger than the terminal takes at once', async () => {
    const paste = '日本語 '.repeat(100_000);
    const { program, text } = shell(`stty raw -echo; printf 'ready '; head -c ${Buffer.byteLength(paste)} | cksum`);
    await expect.poll(text).toBe('ready');
    for (const part of [paste.slice(0, 150_001), paste.slice(150_001)]) program.write(part);
    await program.exited;
    expect(text()).toBe(`ready ${execFileSync('cksum', { input: paste })}`.trim());
  });

  // Under tmux the answers are its own, and never pass through the host.
  if (spawn === spawnPty)
    test('that asks without end and never reads is not kept every answer', async () => {
      const ask = String.raw`yes "$(printf '\033]11;?\007')" | head -n 1000000`;
      const { program, text } = shell(`stty raw -echo min 0 time 10; ${ask}; wc -c`);
      await program.exited;
      expect(Number(text())).toBeGreaterThan(0);
      expect(Number(text())).toBeLessThan(9_000_000);
    });

  test('is hung up first, so that it can save its work', async () => {
    const { program, text } = shell('trap "echo saved; exit 0" HUP; echo ready; while :; do sleep 1; done');
    await expect.poll(text).toBe('ready');
    await program.stop();
    expect(text()).toContain('saved');
  });

  test('is stopped with its jobs, orphans and detached children, even those that ignore the hang-up', async () => {
    const detached = `console.log(child_process.spawn('sleep', ['600'], { detached: true }).pid)`;
    const { program, text } = shell(
      `trap '' HUP; set -m; sleep 600 & echo $!; (sleep 600 & echo $!); '${process.execPath}' -e "${detached}" | cat`,
    );
    const pids = () => text().match(/^\d+$/gm)?.map(Number);
    await expect.poll(pids).toHaveLength(3);
    const tree = [program.pid, ...pids()];
    const bystander = shell('sleep 600').program;
    await expect.poll(() => bystander.pid).toBeGreaterThan(0);
    expect(tree.filter(isAlive)).toEqual(tree);
    await Promise.all([program.stop(), program.stop()]);
    expect(tree.filter(isAlive)).toEqual([]);
    expect(isAlive(bystander.pid)).toBe(true);
  });

  test('can be stopped the moment it starts', async () => {
    const { program } = shell('sleep 600');
    await program.stop();
    expect((await program.exited).signal).toBeDefined();
  });
});

test('an adoption gives back the screen and environment as they were', async () => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'baton-tmux-'));
  const place = { tmux: tmux.path, folder, name: 'test' };
  const env = { PATH: process.env.PATH, ODD: '$HOME \\$a \x1b 日本\nFAKE=1', LONG: 'x'.repeat(50_000) };
  const [first, second] = [0, 1].map(() => new Screen({ cols: 80, rows: 24 }));
  const args = ['-c', String.raw`printf '$HOME\ta\\b \033[31m日本\nend'; sleep 600`];
  const program = spawnPane(place, { file: '/bin/sh', args, cwd: folder, env }, first);
  onTestFinished(() => program.stop().then(() => fs.rmSync(folder, { recursive: true })));
  await expect.poll(() => first.text()).toContain('end');
  expect((await adoptPane(place, second)).env).toEqual({ ...env, COLORTERM: 'truecolor' });
  await expect.poll(() => second.text()).toBe(first.text());
});

test('a program runs on when tmux drops its client, but not its server', async () => {
  const screen = new Screen({ cols: 80, rows: 24 });
  const args = ['-c', 'echo before; while read line; do echo "got $line"; done'];
  const program = inTmux({ file: '/bin/sh', args, cwd: os.tmpdir(), env: { PATH: process.env.PATH } }, screen);
  const behind = (...command) =>
    execFileSync(tmux.path, ['-S', './test.sock', ...command], { cwd: program.place.folder });
  await expect.poll(() => screen.text()).toBe('before');
  behind('detach-client', '-s', '0', ';', 'send-keys', 'one', 'Enter');
  await expect.poll(() => screen.text()).toBe('before\none\ngot one');
  program.write('two\r');
  await expect.poll(() => screen.text()).toBe('before\none\ngot one\ntwo\ngot two');
  behind('kill-server');
  expect((await program.exited).error).toContain('tmux server ended');
});
