import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { pairKey } from '../rig/device';
import { usePhoneRig } from '../rig/phone';
import { watchSession } from '../rig/session';

const rig = usePhoneRig();

test('two prompts sent into a stalled link outlive a reload, and arrive once and in order', async () => {
  const id = await rig.start('claude');
  const { page, network, send, sees } = await rig.pairedPhone(id, { insecure: true });
  await sees('No messages yet');
  network.requests = network.replies = false;
  await send('stalled one');
  await send('stalled two');
  await sees('stalled two');
  expect(rig.session(id).queued + rig.box.model.prompts.length).toBe(0);
  network.cut();
  await page.goto('about:blank');
  network.up = true;
  await page.goBack();
  await sees('You said: stalled two');
  expect(await page.locator('.bubble').allTextContents()).toEqual(['stalled one', 'stalled two']);
  expect(rig.box.model.prompts).toEqual(['stalled one', 'stalled two']);
});

test('a page that becomes visible dials again at once, and sets the commands in a message as code', async () => {
  const id = await rig.start('demo');
  const { page, network, button, sees } = await rig.pairedPhone(id);
  await sees('No messages yet');
  network.strand();
  await rig.desk.post('prompt', { session: id, text: 'play' });
  await page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));
  // The heartbeat alone takes 25 s.
  await button('Allow').waitFor({ timeout: 15_000 });

  await rig.desk.call('revoke', { device: 'all' });
  await sees('it was revoked');
  expect(await page.getByRole('alert').locator('code').allTextContents()).toEqual(['baton pair']);
  expect(await page.locator('body').textContent()).not.toContain('`');
});

test('"Resume all" takes up what was cut off and nothing else, and queued prompts wait', async () => {
  const ids = [await rig.start('demo'), await rig.start('demo'), await rig.start('demo')];
  const [busy, , stopped] = ids.map((id) => watchSession(rig.desk, id));
  await rig.desk.call('stop', { session: stopped.id, launch: stopped.state.launch });
  await busy.send('first');
  await busy.request();
  await busy.send('queued');
  await rig.box.baton('restart');
  await expect.poll(() => rig.session(busy.id).cutOff && rig.desk.current.value).toBe(true);
  const { page, button, sees } = await rig.pairedPhone();
  await sees('2 sessions were cut off');
  await button('Resume all').tap();
  await expect.poll(() => ids.map((id) => rig.session(id).status)).toEqual(['idle', 'idle', 'exited']);
  await page.getByRole('region', { name: 'Cut off' }).waitFor({ state: 'detached' });
  expect(busy.timeline.state.value).toMatchObject({ paused: true, queue: [{ text: 'queued', state: 'queued' }] });
});

test('the runtime is among the options of a new session', async () => {
  await rig.start('claude');
  const { page, button } = await rig.pairedPhone();
  const before = rig.desk.overview.value.sessions.length;
  await button('New session').tap();
  await button(/^Options/).tap();
  await page.getByRole('combobox', { name: 'Runtime' }).selectOption('Direct PTY');
  await button('Start').tap();
  const started = () => rig.desk.overview.value.sessions[before];
  await expect.poll(started).toMatchObject({ agent: 'claude', status: 'idle', durable: false });
  await rig.desk.call('remove', { session: started().id });
});

test('hostile names of a file, a folder, a branch, a session and a device stay text on the phone and in the CLI', async () => {
  const [markup, escape] = [(what) => `<img src=x onerror=${what}>`, '\x1b]0;x\x07\x9b2J'];
  const cwd = path.join(rig.box.root, markup('folder') + escape);
  fs.mkdirSync(path.join(cwd, '.git'), { recursive: true });
  fs.writeFileSync(path.join(cwd, '.git/HEAD'), `ref: refs/heads/${markup('branch')}${escape}\n`);
  rig.box.trust(cwd);
  await rig.desk.call('addProject', { path: cwd });
  onTestFinished(() => rig.desk.call('removeProject', { path: cwd }));
  const id = await rig.start('claude', { cwd, name: markup('session') + escape });
  await pairKey((await rig.desk.call('pair', { route: 'loopback' })).url, markup('device') + escape);
  const input = { file_path: path.join(cwd, markup('file')), content: markup('content') };
  await rig.desk.post('prompt', {
    session: id,
    text: `mock:tool Write ${JSON.stringify(input).replace('\x9b', '\\u009b')}`,
  });

  const { page, button, sees } = await rig.pairedPhone(id);
  const shows = async (...names) => {
    for (const name of names) await sees(markup(name));
    expect(await page.locator('body :is(img, script, iframe)').count()).toBe(0);
  };
  await shows('session', 'file', 'branch');
  await button(/^Back(,|$)/).tap();
  await shows('session', 'folder');
  await button('Settings').tap();
  await shows('device');

  const commands = [['list'], ['show', id], ['devices'], ['projects']];
  const outputs = await Promise.all(
    commands.flatMap((args) => [args, [...args, '--json']]).map((args) => rig.box.exec(args)),
  );
  const printed = outputs.map(({ stdout, stderr }) => stdout + stderr).join('');
  for (const name of ['session', 'folder', 'branch', 'device', 'file']) expect(printed).toContain(markup(name));
  expect(printed).not.toMatch(/[^\P{Cc}\n\t]/u);
});
