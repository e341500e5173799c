import { spawn } from 'node:child_process';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import jsQR from 'jsqr';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { pairDevice, pairKey } from '../rig/device';
import { CLI, makeSandbox } from '../rig/sandbox';

let box;
beforeAll(async () => void (box = await makeSandbox({ agents: false })));
afterAll(() => box.close());

const CONTROL = /[^\P{Cc}\n\t]/u;

const show = (id, ...flags) => box.baton('show', id, '--json', ...flags);
const screen = (id) => () => box.baton('show', id, '--screen');
const status = (id) => async () => (await show(id)).status;

async function run(agent, ...flags) {
  const { id } = await box.baton('run', agent, '--json', ...flags);
  onTestFinished(() => box.exec(['remove', id]));
  if (agent === 'shell') await expect.poll(screen(id)).toContain('READY>');
  return id;
}

async function request(id) {
  await expect.poll(status(id)).toBe('needs-you');
  return (await show(id)).requests[0].id;
}

async function ownSandbox() {
  const own = await makeSandbox({ agents: false });
  onTestFinished(() => own.close());
  return own;
}

async function listen() {
  const server = net.createServer();
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  return { port: String(server.address().port), close: () => new Promise((resolve) => server.close(resolve)) };
}

describe('the host', () => {
  test('is started by the commands that need it, and by no others', async () => {
    const { baton, exec, paths } = await ownSandbox();
    expect(await baton('status', '--json')).toEqual({ running: false, pid: null, url: null });
    for (const command of ['stop', 'logs', '--help', '--version', 'hook']) await baton(command);
    expect(await exec(['list'], { env: { BATON_TOKEN: 'from-an-agent' } })).toMatchObject({ code: 1 });
    expect((await exec(['stop'], { env: { BATON_AGENT: 'codex' } })).stderr).toContain('An agent cannot');
    expect(fs.existsSync(paths.home)).toBe(false);
    expect(await Promise.all([baton('list', '--json'), baton('list', '--json')])).toEqual([[], []]);
    const { running, pid, url } = await baton('status', '--json');
    expect([running, (await fetch(url)).status]).toEqual([true, 200]);
    expect(await baton('start', '--json')).toMatchObject({ pid });
  });

  test('restarts on another port, and stops with its sessions', async () => {
    const { baton, exec } = await ownSandbox();
    const [first, second] = [await listen(), await listen()];
    await first.close();
    const before = await baton('start', '--port', first.port, '--json');
    expect(new URL(before.url).port).toBe(first.port);
    const refused = await exec(['start', '--port', second.port]);
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining(`restart --port ${second.port}`) });
    const busy = await exec(['restart', '--port', second.port]);
    expect(busy).toMatchObject({ code: 1, stderr: expect.stringContaining(second.port) });
    await second.close();
    const after = await baton('restart', '--port', second.port, '--json');
    expect([new URL(after.url).port, after.pid === before.pid]).toEqual([second.port, false]);
    await baton('run', 'shell', '--detach');
    expect(await baton('stop')).toContain('baton resume --all');
    expect(await baton('status', '--json')).toMatchObject({ running: false });
    expect(await baton('list', '--json')).toMatchObject([{ status: 'exited' }]);
  });

  test('has a log that can be followed, also when it moves aside', async () => {
    await box.baton('start');
    expect((await box.baton('logs', '--json'))[0].message).toContain('started');
    const child = spawn(process.execPath, [CLI, 'logs', '--follow'], { env: box.env });
    onTestFinished(() => void child.kill());
    let output = '';
    child.stdout.on('data', (data) => (output += data));
    await expect.poll(() => output).toContain('started');
    fs.renameSync(box.paths.log, `${box.paths.log}.1`);
    const id = await run('demo');
    await expect.poll(() => output).toContain(`Session ${id}: running`);
  });

  test('has settings that are checked', async () => {
    await box.baton('config', 'deviceExpiryDays', '7');
    await box.baton('config', 'env.LEVEL', '3');
    expect(await box.baton('config', '--json')).toMatchObject({ deviceExpiryDays: 7, env: { LEVEL: '(hidden)' } });
    expect(await box.exec(['config', 'deviceExpiryDays', 'soon'])).toMatchObject({ code: 1 });
    await box.baton('config', 'deviceExpiryDays', '--unset');
    expect(await box.baton('config', 'deviceExpiryDays')).toBe('30\n');
  });

  test('lists, adds and removes projects', async () => {
    const folder = path.join(box.project, '日常 tools');
    fs.mkdirSync(folder);
    await box.baton('projects', 'add', '日常 tools');
    expect(await box.baton('projects', '--json')).toContainEqual({ path: folder, name: '日常 tools' });
    await box.baton('projects', 'remove', folder);
    expect(await box.baton('projects', 'list')).not.toContain(folder);
  });

  test('says which agents are missing', async () => {
    const { agents } = await box.baton('doctor', '--json');
    expect(Object.fromEntries(agents.map(({ id, status }) => [id, status]))).toMatchObject({
      claude: 'missing_binary',
      codex: 'missing_binary',
      shell: 'ready',
      demo: 'ready',
    });
    expect(await box.baton('doctor')).toMatch(/^claude +not installed.*^loopback +ready/ms);
  });
});

describe('a shell', () => {
  test("gets the caller's folder, environment and arguments", async () => {
    const args = [
      'run',
      'shell',
      '--detach',
      '--cwd',
      '../home',
      '--',
      '-c',
      'echo "$PWD $MINE $0"; cat',
      '--json; $x',
    ];
    const id = (await box.exec(args, { env: { MINE: 'mine' } })).stdout.trim();
    await expect.poll(screen(id)).toContain(`${box.home} mine --json; $x`);
    expect(await box.baton('list', '--json')).toMatchObject([{ id, agent: 'shell', cwd: box.home, status: 'idle' }]);
    await box.baton('remove', id);
    expect(await box.baton('list', '--json')).toEqual([]);
  });

  test('takes lines and Ctrl-C, and can be killed and resumed', async () => {
    const id = await run('shell');
    await box.exec(['send', id, '-'], { input: `sh -c 'echo $((6 * 7)); exec sleep 600'\n` });
    await expect.poll(screen(id)).toMatch(/^42$/m);
    await box.baton('interrupt', id);
    await expect.poll(screen(id)).toMatch(/\^C\nREADY>/);
    await box.baton('kill', id);
    expect(await status(id)()).toBe('exited');
    expect(await box.baton('kill', id)).toContain('already ended');
    expect(await box.exec(['send', id, 'hi'])).toMatchObject({ code: 1, stderr: expect.stringContaining('resume') });
    await box.exec(['resume', id, '--detach'], { env: { MINE: 'again' } });
    await box.baton('send', id, 'echo', 'back $MINE');
    await expect.poll(screen(id)).toContain('back again');
  });
});

describe('the demo', () => {
  test('is found by its name in any letter case, renamed and archived', async () => {
    const id = await run('demo', '--name', 'Édition');
    await box.baton('rename', 'éDITION', 'API');
    expect(await box.baton('list')).toMatch(new RegExp(`^${id} +API +demo +idle`, 'm'));
    await box.baton('archive', 'api');
    expect(await box.baton('list', '--json')).toEqual([]);
    expect(await box.baton('list', '--all', '--json')).toMatchObject([{ id, archived: true }]);
    await box.baton('archive', 'api', '--undo');
    expect(await box.baton('list', '--json')).toMatchObject([{ id }]);
  });

  test('is allowed, denied and interrupted', async () => {
    const id = await run('demo');
    await box.baton('send', id, 'one');
    const first = await request(id);
    expect(await box.baton('show', id)).toMatch(new RegExp(`^> one$.*npm test.*answer ${id} ${first} allow`, 'ms'));
    expect(await box.baton('send', id, 'two')).toContain('Queued');
    const unknown = await box.exec(['answer', id, first, 'yes']);
    expect(unknown).toMatchObject({ code: 2, stderr: expect.stringContaining('allow, deny') });
    await box.baton('answer', id, first, 'allow');
    expect(await box.exec(['answer', id, first, 'deny'])).toMatchObject({ code: 1 });
    await box.baton('answer', id, await request(id), 'deny', '--message', 'not now');
    await box.baton('send', id, 'three');
    await request(id);
    await box.baton('interrupt', id);
    await expect.poll(status(id)).toBe('idle');
    expect(await box.baton('interrupt', id)).toContain('not working');
    const calls = (await show(id)).items.filter(({ tool }) => tool?.name === 'Bash');
    expect(calls.map(({ tool }) => tool.state)).toEqual(['done', 'denied', 'stopped']);
  });

  test('gives a long prompt back whole with --all', async () => {
    const id = await run('demo');
    const text = 'long 日本語 '.repeat(20_000).trim();
    await box.exec(['send', id, '-'], { input: text });
    await request(id);
    expect((await show(id, '--all')).items[0].text).toBe(text);
  });
});

describe('a transcript', () => {
  function write(texts) {
    const file = path.join(box.root, `${texts.length}.jsonl`);
    const record = (content, i) => ({
      type: 'user',
      uuid: `u${i}`,
      parentUuid: i ? `u${i - 1}` : null,
      message: { role: 'user', content },
    });
    fs.writeFileSync(file, texts.map((text, i) => `${JSON.stringify(record(text, i))}\n`).join(''));
    return file;
  }

  test('comes whole and in order through a pipe, and a reader may leave early', async () => {
    const texts = Array.from({ length: 3000 }, (_, i) => `prompt ${i} ${'x'.repeat(1000)}`);
    const file = write(texts);
    const newest = await box.baton('show', '--file', file, '--json');
    expect(newest).toMatchObject({ older: true, requests: [] });
    expect(newest.items.at(-1).text).toBe(texts.at(-1));
    expect((await box.baton('show', '--file', file, '--all', '--json')).items.map(({ text }) => text)).toEqual(texts);
    const child = spawn(process.execPath, [CLI, 'show', '--file', file, '--all'], { env: box.env });
    child.stdout.once('data', () => child.stdout.destroy());
    expect(await new Promise((resolve) => child.on('exit', resolve))).toBe(0);
  });

  test('passes no control character to the terminal', async () => {
    const text = 'a\x1b]52;c;aGk=\x07\x9b2J\x7f\rb';
    const file = write([text]);
    const json = (await box.exec(['show', '--file', file, '--json'])).stdout;
    expect(JSON.parse(json).items[0].text).toBe(text);
    const errors = await Promise.all([['show', text], [text], ['show', '--file', text]].map((args) => box.exec(args)));
    for (const output of [json, await box.baton('show', '--file', file), ...errors.map(({ stderr }) => stderr)]) {
      expect(output).toContain(']52;');
      expect(output).not.toMatch(CONTROL);
    }
  });
});

describe('pairing', () => {
  /** Reads a QR code that is drawn in half blocks, as a camera would. */
  function scan(output) {
    const rows = output.split('\n').filter((row) => /^[ ▀▄█]+$/.test(row));
    const [width, height] = [rows[0].length * 4, rows.length * 8];
    const pixels = new Uint8ClampedArray(width * height * 4).map((_, i) => {
      const [x, y] = [(i >> 2) % width, Math.floor((i >> 2) / width)];
      return i % 4 < 3 && (y % 8 < 4 ? '▀█' : '▄█').includes(rows[y >> 3][x >> 2]) ? 0 : 255;
    });
    return jsQR(pixels, width, height).data;
  }

  test('draws a QR code that pairs a phone, which can be listed and revoked', async () => {
    const id = await run('demo');
    const phone = await pairDevice(scan(await box.baton('pair', id)), 'Pocket');
    onTestFinished(() => phone.client.close());
    expect(phone.session).toBe(id);
    const { url, code, expiresAt } = await box.baton('pair', '--route', 'loopback', '--json');
    expect([typeof code, expiresAt > Date.now()]).toEqual(['string', true]);
    await pairKey(url, 'Tablet');
    expect(await box.baton('devices')).toMatch(/Pocket +loopback +online/);
    await box.baton('revoke', 'pocket');
    await expect.poll(() => phone.client.link.value.state).toBe('refused');
    expect(await box.baton('devices', '--json')).toMatchObject([{ name: 'Tablet' }]);
    await box.baton('revoke', '--all');
    expect(await box.baton('devices', '--json')).toEqual([]);
  });

  test("uses the user's own address until that route is closed", async () => {
    await box.baton('pair', '--url', 'https://desk.example');
    expect((await box.baton('pair', '--json')).url).toMatch(/^https:\/\/desk\.example\//);
    await box.baton('pair', '--stop');
    expect(await box.baton('pair', '--json')).toMatchObject({ route: 'loopback' });
  });

  test('opens a browser without putting the secret on its command line', async () => {
    const browser = path.join(box.bin, 'browser');
    fs.writeFileSync(browser, '#!/bin/sh\nprintf %s "$*" >"$0.tmp" && mv "$0.tmp" "$0.args"\n', { mode: 0o755 });
    const { url } = JSON.parse((await box.exec(['open', '--json'], { env: { BROWSER: browser } })).stdout);
    await expect.poll(() => fs.existsSync(`${browser}.args`)).toBe(true);
    const page = fs.readFileSync(`${browser}.args`, 'utf8');
    expect(fs.statSync(page).mode & 0o777).toBe(0o600);
    expect(fs.readFileSync(page, 'utf8').replaceAll('&#38;', '&')).toContain(`url=${url}"`);
    expect(await box.exec(['open'], { env: { BROWSER: 'no-such-browser' } })).toMatchObject({ code: 0 });
  });
});

test.each([
  ['', 2, 'Usage:'],
  ['lst', 2, 'Did you mean list?'],
  ['run', 2, "'agent'"],
  ['run demo --continue', 2, 'after --'],
  ['run nobody', 1, 'demo'],
  ['run claude', 1, 'Claude Code'],
  ['run demo --cwd gone', 1, 'gone'],
  [`run demo --name ${'n'.repeat(61)}`, 1, 'at most 60'],
  ['start --port 70000', 2, '1 to 65535'],
  ['kill nobody', 1, 'baton list'],
  ['attach nobody', 2, 'needs a terminal'],
  ['send nobody -', 2, 'empty'],
  ['show', 2, '--file'],
  ['show --file gone', 1, 'no file'],
  ['show x --screen --all', 2, 'cannot be used with'],
  ['config colour red', 1, 'no such setting'],
  ['projects add gone', 1, 'gone'],
  ['pair --route pigeon', 2, 'tailscale, relay, url, tunnel, lan, loopback'],
  ['pair --url http://desk.example', 1, 'https'],
  ['pair --route lan --url https://desk.example', 2, '--route url'],
  ['revoke', 2, '--all'],
  ['revoke nobody', 1, 'baton devices'],
])('`baton %s` ends with code %i and says "%s"', async (line, code, cause) => {
  const args = line.split(' ').filter(Boolean);
  expect(await box.exec(args)).toEqual({ code, stdout: '', stderr: expect.stringContaining(cause) });
});
