import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { runningIn } from '../../src/agents/claude/state-file';
import { when } from '../../src/client/when';
import { useAgent } from '../rig/agent';
import { isAlive } from '../rig/stand-in';
import { runSession } from '../rig/session';

const rig = useAgent('claude');
const hostPid = async () => (await rig.client.call('status', {})).pid;
const shell = async (options = {}) => {
  const session = await runSession(rig.box, rig.client, 'shell', options);
  await session.send('echo "pid=$$."');
  await expect.poll(session.screen).toMatch(/pid=\d+\./);
  return Object.assign(session, { pid: Number(/pid=(\d+)/.exec(await session.screen())[1]) });
};

/** Kills the host, and starts none: the new one must come by itself. `meanwhile` runs while the old one is stopped. */
async function killHost(meanwhile = async () => {}) {
  const pid = await hostPid();
  process.kill(pid, 'SIGSTOP');
  await meanwhile();
  process.kill(pid, 'SIGKILL');
  await expect.poll(hostPid).not.toBe(pid);
}

/** Types into a session's tmux, past Baton. */
function typeBehind(session, ...keys) {
  const cwd = path.join(rig.box.paths.run, 'launches', session.state.launch);
  execFileSync('tmux', ['-S', './terminal-0.sock', 'send-keys', ...keys], { cwd });
}

test('an open approval survives the host, with the same process, screen and id, and can be answered at once', async () => {
  const claude = await rig.start();
  await claude.send('first');
  await claude.said('You said: first');
  await claude.send('mock:bash echo ran >> log');
  const request = await claude.request();
  await claude.send('queued behind');
  await expect.poll(claude.screen).toContain('esc to cancel');
  const { launch } = claude.state;
  let answered;
  await killHost(async () => void (answered = claude.answer(request, 'allow')));
  expect(await answered).toBe('delivered');
  await claude.said('You said: queued behind');
  expect(claude.state).toMatchObject({ launch, durable: true });
  expect(fs.readFileSync(claude.file('log'), 'utf8')).toBe('ran\n');
  expect(claude.texts('user')).toEqual(['first', 'mock:bash echo ran >> log', 'queued behind']);
  expect(claude.items).toEqual((await rig.client.call('page', { session: claude.id, before: '999999999' })).items);
});

test('an answer that is repeated after a crash hears what came of it the first time', async () => {
  const claude = await rig.start();
  await claude.send('mock:bash echo ran >> log');
  const { id: request } = await claude.request();
  const answer = (id) => rig.client.call('answer', { id, session: claude.id, request, option: 'allow' });
  expect([await answer('first'), await answer('second')]).toEqual(['delivered', 'too-late']);
  // What a host leaves that is killed in the instant of handing an answer over.
  const cutOff = `\n${JSON.stringify({ item: `answer third to ${request}`, by: 'sending' })}`;
  await killHost(async () => fs.appendFileSync(path.join(rig.box.paths.sessions, claude.id, 'journal.jsonl'), cutOff));
  const results = [answer('first'), answer('second'), answer('third').catch(({ code }) => code)];
  expect(await Promise.all(results)).toEqual(['delivered', 'too-late', 'unconfirmed']);
  await claude.said('Tool finished');
  expect(fs.readFileSync(claude.file('log'), 'utf8')).toBe('ran\n');
});

test('a turn that streams carries on through the crash, and shows once', async () => {
  const claude = await rig.start();
  await claude.send('mock:gate crash');
  await claude.until(() => claude.texts('assistant').length);
  await killHost();
  await claude.until(() => claude.state.status === 'working' && claude.texts('assistant').length);
  expect(await claude.screen()).toContain('Before the gate.');
  rig.box.model.release('crash');
  await claude.said('After the gate.');
  expect(claude.items.map(({ text }) => text)).toEqual(['mock:gate crash', 'Before the gate.\nAfter the gate.']);
});

test('an approval that was answered in the terminal while no host ran does not come back', async () => {
  const claude = await rig.start();
  await claude.send('mock:bash touch made');
  await claude.request();
  await killHost(async () => {
    const done = () => fs.existsSync(claude.file('made')) || void typeBehind(claude, 'Enter');
    await expect.poll(done, { interval: 500 }).toBe(true);
  });
  await claude.said('Tool finished');
  await claude.send('next');
  await claude.said('You said: next');
});

test('a prompt that was typed but not entered when the host died goes once, and leaves no draft', async () => {
  const claude = await rig.start();
  await expect.poll(claude.screen).toContain('manual mode on');
  const { pid } = runningIn(rig.box.claudeHome).find(({ cwd }) => cwd === claude.cwd);
  process.kill(pid, 'SIGSTOP');
  await claude.send('half way');
  await claude.until(() => claude.queue[0]?.state === 'sending');
  // By its answer, the keys that the host wrote before are on their way.
  await claude.screen();
  await killHost(async () => void process.kill(pid, 'SIGCONT'));
  await claude.said('You said: half way');
  expect([claude.texts('user'), claude.queue]).toEqual([['half way'], []]);
});

test('a flood is not frozen, and screen, scrollback and modes come back', async () => {
  const [flood, quiet] = [await shell(), await shell()];
  const counter = path.join(rig.box.project, 'count');
  await flood.send(`while :; do seq 20000; echo >> count; done`);
  await quiet.send(
    String.raw`clear; seq 100; printf '\e[?1049h\e[?2004h\e[?1000h\e[>1u\e[5;5H\e[31m日本 full screen'; read`,
  );
  await expect.poll(quiet.screen).toMatch(/^\s+日本 full screen$/);
  const before = await quiet.screen();
  await killHost();
  const count = fs.statSync(counter).size;
  await expect.poll(() => fs.statSync(counter).size).toBeGreaterThan(count + 3);
  await flood.interrupt();
  await expect.poll(quiet.screen).toBe(before);
  const painted = await new Promise((resolve) => rig.client.terminal(quiet.id, { resize() {}, write: resolve }));
  for (const part of ['[?2004h', '[?1000h', '[>1u', '[?1049h', '\n42\r']) expect(painted).toContain(part);
  expect([flood.pid, quiet.pid].map(isAlive)).toEqual([true, true]);
});

test('of three sessions, one is adopted, one ended meanwhile, and one on a direct PTY was cut off', async () => {
  const [kept, ended] = [await shell(), await shell()];
  await rig.client.call('config', { key: 'runtime', value: 'pty' });
  const direct = await shell();
  await rig.client.call('config', { key: 'runtime', value: null });
  await killHost(async () => {
    typeBehind(ended, 'echo last words; exit 7', 'Enter');
    await expect.poll(() => isAlive(ended.pid)).toBe(false);
  });
  await Promise.all([kept.status('idle'), ended.status('exited'), direct.until(() => direct.state.cutOff)]);
  expect(ended.state).toMatchObject({ reason: 'Shell ended with code 7.', cutOff: false });
  expect(await ended.screen()).toContain('last words');
  expect([kept.pid, direct.pid].map(isAlive)).toEqual([true, false]);
  expect(await rig.box.baton('resume', '--all', '--json')).toMatchObject([{ id: direct.id }]);
  await direct.status('idle');
});

test('a newer build takes over in the middle of a turn, but waits for a session that would end', async () => {
  const newer = path.join(rig.box.root, 'newer');
  fs.cpSync(path.dirname(fs.realpathSync(path.resolve('dist/cli.js'))), newer, { recursive: true });
  const { time } = JSON.parse(fs.readFileSync(path.join(newer, 'build.json'), 'utf8'));
  for (const file of fs.readdirSync(newer).filter((name) => name.endsWith('.js'))) {
    const code = fs.readFileSync(path.join(newer, file), 'utf8');
    fs.writeFileSync(path.join(newer, file), code.replaceAll(String(time), String(time + 1)));
  }
  const upgrade = () => execFileSync(process.execPath, [path.join(newer, 'cli.js'), 'list'], { env: rig.box.env });
  const [claude, demo] = [await rig.start(), await runSession(rig.box, rig.client, 'demo')];
  await claude.send('mock:gate upgrade');
  await claude.until(() => claude.texts('assistant').length);
  const old = await hostPid();
  upgrade();
  expect(await hostPid()).toBe(old);

  await rig.client.call('remove', { session: demo.id });
  upgrade();
  await when(() => rig.client.link.value.host?.time === time + 1);
  rig.box.model.release('upgrade');
  await claude.said('After the gate.');
  // The older command line replaces nothing.
  const current = await hostPid();
  await rig.box.baton('list');
  expect(await hostPid()).toBe(current);
});

test('stopping ends the whole tree and its tmux, and no secret is on a command line', async () => {
  const session = await shell({ env: { SECRET: 'hunter2-of-survival' } });
  await session.send('(nohup sleep 1000 >/dev/null 2>&1 & echo "child=$!."); echo "[$SECRET $TMUX $TERM]"');
  await expect.poll(session.screen).toContain('[hunter2-of-survival  xterm-256color]');
  const child = Number(/child=(\d+)/.exec(await session.screen())[1]);
  const commandLines = execFileSync('ps', ['-eo', 'args', '-ww'], { encoding: 'utf8' });
  expect(commandLines).not.toContain('hunter2-of-survival');
  const parentOf = (pid) => Number(execFileSync('ps', ['-o', 'ppid=', '-p', String(pid)]));
  const tmux = parentOf(parentOf(session.pid));
  await rig.client.call('stop', { session: session.id, launch: session.state.launch });
  await expect.poll(() => [session.pid, child, tmux].filter(isAlive)).toEqual([]);
});

test('past the limit of live sessions a start is refused, and an idle host ends by itself', async () => {
  const env = { BATON_HOME: path.join(rig.box.root, 'other-home') };
  const baton = (...args) => rig.box.exec(args, { env });
  onTestFinished(() => baton('stop'));
  await baton('config', 'maxSessions', '1');
  const { id } = JSON.parse((await baton('run', 'demo', '--json')).stdout);
  expect((await baton('run', 'demo')).stderr).toContain('raise `baton config maxSessions`');
  await baton('config', 'idleExitSeconds', '0.2');
  const { pid } = JSON.parse((await baton('status', '--json')).stdout);
  await baton('kill', id);
  await expect.poll(() => isAlive(pid)).toBe(false);
});
