import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { launchBrowser, openPhone } from '../rig/browser';
import { startHttps } from '../rig/https';
import { compose, usePhoneRig } from '../rig/phone';

const rig = usePhoneRig();
const note = (name, buffer = Buffer.from('a note')) => ({ name, mimeType: 'text/plain', buffer });
const bubbles = (page) => page.locator('.user .bubble').allTextContents();

async function withCommands() {
  const session = await rig.start('claude');
  await expect.poll(() => rig.desk.call('slashCommands', { session })).not.toEqual([]);
  return rig.pairedPhone(session);
}

async function attach(page, source, files) {
  await page.getByRole('button', { name: 'Add', exact: true }).tap();
  const [chooser] = await Promise.all([
    page.waitForEvent('filechooser'),
    page.getByRole('button', { name: source }).tap(),
  ]);
  await chooser.setFiles(files);
}
const uploaded = (page) => page.locator('.tray:not(:has(progress))').waitFor();

test('over HTTPS, a large photo is scaled, reaches the model with composed text, and shows inline', async () => {
  const session = await rig.start('claude');
  await rig.desk.call('pair', { route: 'loopback' });
  const https = await startHttps((await rig.desk.call('status', {})).url);
  onTestFinished(https.close);
  const browser = await launchBrowser(https.browserArgs);
  onTestFinished(() => browser.close());
  const page = await openPhone(browser);
  await page.goto((await rig.desk.call('pair', { route: 'url', url: https.origin, session })).url);
  const photo = await page.evaluate(() => {
    const canvas = Object.assign(document.createElement('canvas'), { width: 4400, height: 2200 });
    Object.assign(canvas.getContext('2d'), { fillStyle: 'teal' }).fillRect(0, 0, 3000, 2200);
    return canvas.toDataURL('image/png').split(',')[1];
  });
  await attach(page, 'Photos', { name: 'wide.png', mimeType: 'image/png', buffer: Buffer.from(photo, 'base64') });
  await page.getByRole('img', { name: 'wide.jpg' }).waitFor();
  await uploaded(page);
  await page.getByRole('textbox', { name: 'Message' }).focus();
  await compose(page, '見て');
  await page.getByRole('button', { name: 'Send', exact: true }).tap();
  await page.getByText('[images: 1]').waitFor();
  expect(await bubbles(page)).toEqual(['見て']);
  const image = page.getByRole('img', { name: 'Image 1' });
  await expect.poll(() => image.evaluate((img) => img.naturalWidth / img.naturalHeight)).toBe(2);
  expect(await image.evaluate((img) => img.naturalWidth)).toBeLessThanOrEqual(2048);
  await image.tap();
  await page.getByRole('dialog', { name: 'Image' }).getByRole('button', { name: 'Close' }).tap();
});

test('a draft survives a restart with its files, also one that was not uploaded yet', async () => {
  const id = await rig.start('claude');
  const { page, network, button, message, sees } = await rig.pairedPhone(id);
  await attach(page, 'Files', note('first.txt'));
  await uploaded(page);
  network.cut();
  await attach(page, 'Files', [note('second.txt', Buffer.from('kept bytes')), note('cancelled.txt')]);
  await button('Remove cancelled.txt').tap();
  await page.getByRole('progressbar', { name: 'Uploading second.txt' }).waitFor();
  await message.fill('read these');
  await button('Send').tap();
  await sees('second.txt is not uploaded');
  network.up = true;
  await page.reload();
  await uploaded(page);
  expect(await message.inputValue()).toBe('read these');
  await button('Send').tap();
  await expect.poll(async () => (await bubbles(page)).join()).toMatch(/first\.txt[^]*second\.txt/);
  const [text] = await bubbles(page);
  expect(text).not.toContain('cancelled');
  const named = () => /\/\S+second\.txt/.exec(rig.box.model.prompts.join('\n'))?.[0];
  await expect.poll(named).toBeDefined();
  expect(fs.readFileSync(named(), 'utf8')).toBe('kept bytes');
});

test('files are pasted and dropped, and one that is too large is refused', async () => {
  const { page, button, message, sees } = await rig.pairedPhone(await rig.start('demo'));
  await attach(page, 'Files', note('picked.txt'));
  await uploaded(page);
  await message.evaluate((box) => {
    const holding = (name, size) => {
      const data = new DataTransfer();
      data.items.add(new File([new Uint8Array(size)], name));
      return data;
    };
    box.dispatchEvent(new ClipboardEvent('paste', { clipboardData: holding('pasted.bin', 9) }));
    box.dispatchEvent(new DragEvent('drop', { bubbles: true, dataTransfer: holding('huge.bin', 26 * 2 ** 20) }));
  });
  await sees('at most 25 MB');
  await button('Remove huge.bin').tap();
  expect(await page.locator('.tray li').allTextContents()).toEqual(['picked.txt', 'pasted.bin']);
});

test('files and commands are completed, and a quick reply sends', async () => {
  fs.mkdirSync(path.join(rig.box.project, 'src'), { recursive: true });
  for (const name of ['greeting.ts', 'green.ts']) fs.writeFileSync(path.join(rig.box.project, 'src', name), '');
  const { page, button, message, send } = await withCommands();
  await message.fill('open @gree');
  await page.getByRole('option', { name: 'green.ts src/' }).waitFor();
  await page.getByRole('option', { name: 'greeting.ts src/' }).tap();
  expect(await message.inputValue()).toBe('open @src/greeting.ts ');
  await message.fill('/compac');
  await page.getByRole('option', { name: /^\/compact/ }).waitFor();
  await message.press('Tab');
  expect(await message.inputValue()).toBe('/compact ');

  await send('mock:say Shall I?\\n```ts\\n// Greets\\nconst greet = (name: string) => "Hi " + name;\\n```');
  await expect.poll(() => page.locator('.syntax-keyword').allTextContents()).toContain('const');
  await button('Go on').waitFor();
  await button('Go on').tap();
  await page.getByText('You said: Go on').waitFor();
});

test('the composer and its suggestions stay above the keyboard', async () => {
  const { page, message } = await withCommands();
  await page.setViewportSize({ width: 375, height: 380 });
  await message.fill('/');
  const list = await page.getByRole('listbox').boundingBox();
  const { y, height } = await message.boundingBox();
  expect(list.y).toBeGreaterThan(0);
  expect(y + height).toBeLessThan(380);
});

test('dictation adds to the draft, and says when the microphone is refused', async () => {
  const { page, button, message, sees } = await rig.pairedPhone(await rig.start('demo'));
  // Real recognition needs the browser vendor's servers.
  await page.addInitScript(() => {
    window.SpeechRecognition = class {
      start = () => (window.speech = this);
      abort() {}
    };
  });
  await page.reload();
  await message.fill('Please');
  await button('Dictate').tap();
  for (const words of ['run', 'run the tests']) {
    await page.evaluate((transcript) => window.speech.onresult({ results: [[{ transcript }]] }), words);
  }
  await expect.poll(() => message.inputValue()).toBe('Please run the tests');
  await page.evaluate(() => window.speech.onerror({ error: 'not-allowed' }));
  await sees('Allow the microphone');
});

test('the place in a long conversation survives a restart', async () => {
  const id = await rig.demoWith(Array.from({ length: 400 }, (_, n) => ({ kind: 'assistant', text: `Message ${n}` })));
  const { page, sees } = await rig.pairedPhone(id);
  await sees('Message 399');
  const row = page.locator('[data-id=m50]');
  await expect
    .poll(() =>
      page.getByRole('log').evaluate((log) => {
        log.scrollTop = 0;
        return !!log.querySelector('[data-id=m50]');
      }),
    )
    .toBe(true);
  await row.evaluate((element) => element.scrollIntoView());
  await expect.poll(() => page.evaluate(() => JSON.stringify(localStorage))).toMatch(/\bm(49|50)\\/);
  const { y } = await row.boundingBox();
  await page.reload();
  await expect.poll(async () => Math.abs((await row.boundingBox()).y - y)).toBeLessThan(2);
});
