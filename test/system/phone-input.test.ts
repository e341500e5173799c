import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { MAX_PROMPT } from '../../src/protocol/limits';
import { compose, usePhoneRig } from '../rig/phone';

const rig = usePhoneRig();
const screenOf = (session) => rig.desk.call('screen', { session });

test('hostile Markdown, names and commands stay text', async () => {
  const name = '<img src=x onerror=alert(1)>';
  const id = await rig.start('claude', { name });
  const { page, origin, button, send, sees } = await rig.pairedPhone(id);
  const foreign = [];
  page.on('request', (request) => request.url().startsWith(origin) || foreign.push(request.url()));
  const markdown = [
    '<script>alert(1)</script>',
    'Inline <img src=x onerror=alert(2)> and &lt;b&gt;',
    '![pixel](https://example.invalid/pixel.png)',
    '[one](javascript:alert(3)) [two](JaVa&#83;cript:alert(4)) [three](data:text/html,x) [four](/host-key)',
    '[safe](https://example.invalid/)',
  ];
  await send(`mock:say ${markdown.join('\\n\\n')}`);
  const answer = page.locator('.assistant');
  await answer.getByRole('link', { name: 'safe' }).waitFor();
  expect(await answer.textContent()).toContain('<script>alert(1)</script>Inline <img src=x onerror=alert(2)> and <b>');
  expect(await answer.getByRole('link').evaluateAll((links) => links.map((link) => link.href))).toEqual([
    'https://example.invalid/pixel.png',
    'https://example.invalid/',
  ]);

  await rig.desk.post('prompt', { session: id, text: 'mock:tool Bash {"command":"touch a\\u202eb\\u200bc"}' });
  await page.getByRole('group').getByText('touch a‹U+202E›b‹U+200B›c', { exact: true }).waitFor();
  expect(await page.locator('body :is(img, script, iframe)').count()).toBe(0);
  await button(/^Back(,|$)/).tap();
  await sees(name);
  expect(await page.locator('body img').count()).toBe(0);
  expect(foreign).toEqual([]);
});

test('wide content scrolls by itself, and code is copied without a clipboard API', async () => {
  const id = await rig.start('claude');
  const { page, button, message, send, sees } = await rig.pairedPhone(id, { insecure: true });
  const code = `echo ${'wide '.repeat(40)}end`;
  const table = ['| heading '.repeat(12), '|---'.repeat(12), '| cell '.repeat(12)].map((row) => `${row}|`);
  await send(`mock:say ${[...table, '', '```sh', code, '```', 'x'.repeat(200)].join('\\n')}`);
  await page.locator('.assistant').getByText('xxxxx').waitFor();
  await page.getByRole('table').waitFor();
  const overflows = (selector) => page.locator(selector).evaluate((box) => box.scrollWidth > box.clientWidth);
  expect(await Promise.all(['.table', '.code pre', '.scroller'].map(overflows))).toEqual([true, true, false]);
  await button('Copy code').tap();
  await sees('Copied');
  await message.press('ControlOrMeta+v');
  expect(await message.inputValue()).toBe(code);
});

test('the view follows output only while it is at the end', async () => {
  const id = await rig.start('claude');
  const lines = Array.from({ length: 60 }, (_, n) => `Line ${n}`);
  const { page, button, send } = await rig.pairedPhone(id);
  const scroller = page.getByRole('log');
  const fromEnd = () => scroller.evaluate((box) => Math.round(box.scrollHeight - box.clientHeight - box.scrollTop));
  const line = (text) => page.locator('.assistant').getByText(text, { exact: true });
  await send(`mock:say ${lines.join('\\n\\n')}`);
  // The stored answer takes the place of the streamed one.
  await page.locator('[data-id]:not([data-id^=draft-])').getByText('Line 59', { exact: true }).waitFor();
  await expect.poll(fromEnd).toBeLessThan(2);

  await line('Line 20').scrollIntoViewIfNeeded();
  await button('Go to the latest').waitFor();
  const { y } = await line('Line 20').boundingBox();
  await rig.desk.post('prompt', { session: id, text: 'from the desk' });
  await line('You said: from the desk').waitFor();
  expect((await line('Line 20').boundingBox()).y).toBeCloseTo(y, 0);
  await button('Go to the latest').tap();
  await expect.poll(fromEnd).toBeLessThan(2);
});

test('scrolling up reads a long conversation back to its start in a bounded page, and a clipped item opens whole', async () => {
  const texts = Array.from({ length: 500 }, (_, n) => `Message ${n}`);
  texts.push(`${'word '.repeat(40_000)}The very end`);
  const id = await rig.demoWith(texts.map((text) => ({ kind: 'assistant', text })));
  const { page, button, sees } = await rig.pairedPhone(id);
  await button('Show all').tap();
  await sees('The very end');
  const rows = page.locator('.assistant');
  for (;;) {
    const { text, y } = await rows.first().evaluate((row) => {
      row.closest('.scroller').scrollTop = 0;
      return { text: row.textContent, y: row.getBoundingClientRect().y };
    });
    if (text === 'Message 0') break;
    await expect.poll(() => rows.first().textContent()).not.toBe(text);
    const box = await rows
      .filter({ hasText: new RegExp(`^${text.slice(0, 12)}`) })
      .first()
      .boundingBox();
    expect(Math.abs(box.y - y)).toBeLessThan(2);
  }
  expect(await rows.allTextContents()).toEqual(texts.slice(0, 200));
  await rows.nth(170).evaluate((row) => row.scrollIntoView());
  await expect.poll(() => rows.allTextContents()).toEqual(texts.slice(100, 300));
  await button('Go to the latest').tap();
  await sees('word word');
  expect(await rows.count()).toBe(200);
});

test('children fold under their parent, and an unknown kind is skipped', async () => {
  const call = (name) => ({ kind: 'tool', text: `${name} it`, tool: { name, state: 'done' } });
  const id = await rig.demoWith([
    call('Delegate'),
    { ...call('Search'), parent: 'm0' },
    { kind: 'assistant', text: 'The child speaks', parent: 'm0' },
    { kind: 'hologram', text: 'From a newer host' },
    { kind: 'assistant', text: 'Its parent is on an older page', parent: 'gone' },
  ]);
  const { page, button, sees } = await rig.pairedPhone(id);
  await sees('on an older page');
  expect(await page.getByText(/child speaks|newer host/).count()).toBe(0);
  await button('Delegate it 2 steps').tap();
  await button('Search it').waitFor();
  await sees('The child speaks');
});

test('a card that has only just appeared takes no tap', async () => {
  const id = await rig.start('demo');
  const { page, send } = await rig.pairedPhone(id);
  await page.evaluate(() => {
    window.tapped = new Promise((resolve) => {
      new MutationObserver(() => {
        const button = document.querySelector('.card .primary');
        if (button) resolve(getComputedStyle(button).pointerEvents);
      }).observe(document.body, { childList: true, subtree: true });
    });
  });
  await send('play');
  expect(await page.evaluate(() => window.tapped)).toBe('none');
});

test('an over-long message is refused and kept', async () => {
  const id = await rig.start('demo');
  const { page, message, send, sees } = await rig.pairedPhone(id);
  await send('x '.repeat(MAX_PROMPT / 2 + 1));
  await sees('the limit is 200,000');
  await page.reload();
  expect(await message.inputValue()).toHaveLength(MAX_PROMPT + 2);
});

test('with a keyboard Enter sends, but not the one that ends a composition', async () => {
  const id = await rig.start('demo');
  const { page, message } = await rig.pairedPhone(id, { isMobile: false, hasTouch: false });
  await message.focus();
  await compose(page, '日本語');
  await page.keyboard.press('Shift+Enter');
  await page.keyboard.type('too');
  expect(await message.inputValue()).toBe('日本語\ntoo');
  await page.keyboard.press('Enter');
  await expect.poll(() => page.locator('.user .bubble').allTextContents()).toEqual(['日本語\ntoo']);
});

test('a shell opens on its terminal, which takes composed text once, and keys', async () => {
  const id = await rig.start('shell');
  const { page, button } = await rig.pairedPhone(id, { insecure: true });
  const input = page.getByRole('textbox', { name: 'Terminal input' });
  const file = path.join(rig.box.project, 'typed');
  await page.getByText('READY>').waitFor();
  expect(await page.getByRole('tab').count()).toBe(0);

  await input.fill('echo >> typed ');
  await compose(page, 'こんにちは');
  await page.keyboard.press('Enter');
  await expect.poll(() => fs.existsSync(file) && fs.readFileSync(file, 'utf8')).toBe('こんにちは\n');
  await button('Up').tap();
  await button('Backspace').tap();
  await button('Enter').tap();
  await expect.poll(() => fs.readFileSync(file, 'utf8')).toBe('こんにちは\nこんにち\n');

  await input.fill('tail -f type');
  await button('Tab').tap();
  await button('Enter').tap();
  await expect.poll(() => screenOf(id)).toMatch(/^こんにち$/m);
  await button('Ctrl-C').tap();
  await expect.poll(() => screenOf(id)).toMatch(/READY>$/);
});

test('looking resizes nothing, typing takes the size, and the keyboard does not change it', async () => {
  const id = await rig.start('shell');
  const sizes = [];
  const view = { resize: (size) => sizes.push(`${size.rows} ${size.cols}`), write: (_, parsed) => parsed() };
  const desk = rig.desk.terminal(id, view, { cols: 160, rows: 48 });
  const { page, button } = await rig.pairedPhone(id);
  const type = async (line) => {
    await page.getByRole('textbox', { name: 'Terminal input' }).fill(line);
    await button('Enter').tap();
  };
  await page.getByText('READY>').waitFor();
  expect(await page.locator('.xterm-rows > div').count()).toBe(48);
  expect(new Set(sizes)).toEqual(new Set(['48 160']));

  // tmux holds a second resize back for a moment.
  await type('while stty size | grep -q 160; do :; done; seq 100');
  await expect.poll(() => screenOf(id)).toContain('100\n');
  const taken = sizes.at(-1);
  expect(Number(taken.split(' ')[1])).toBeLessThan(60);

  await page.setViewportSize({ width: page.viewportSize().width, height: 450 });
  await type('echo size $(stty size)');
  const line = await page.getByText(`size ${taken}`).boundingBox();
  expect(line.y + line.height).toBeLessThan((await button('Esc').boundingBox()).y);
  expect(new Set(sizes)).toEqual(new Set(['48 160', taken]));

  desk.input('\r');
  await expect.poll(() => page.locator('.xterm-rows > div').count()).toBe(48);
  desk.close();
});

test('a list has room for its longest number', async () => {
  const id = await rig.demoWith([{ kind: 'assistant', text: '999. one\n1000. two' }]);
  const { page } = await rig.pairedPhone(id);
  const spare = await page.locator('.markdown ol').evaluate((list) => {
    const { font, paddingLeft } = getComputedStyle(list);
    const pen = Object.assign(document.createElement('canvas').getContext('2d'), { font });
    return parseFloat(paddingLeft) - pen.measureText('1000. ').width;
  });
  expect(spare).toBeGreaterThanOrEqual(0);
});
