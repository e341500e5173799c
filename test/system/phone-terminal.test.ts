import { expect, onTestFinished, test } from 'vitest';
import { usePhoneRig } from '../rig/phone';

const rig = usePhoneRig();

/** A phone that looks at a shell, in which the desk has typed `line`. */
async function shell(line) {
  const id = await rig.start('shell');
  const sizes = [];
  const view = { resize: ({ cols }) => sizes.push(cols), write: (_, parsed) => parsed() };
  const desk = rig.desk.terminal(id, view, { cols: 70, rows: 24 });
  onTestFinished(() => desk.close());
  const phone = await rig.pairedPhone(id);
  await phone.sees('READY>');
  desk.input(`${line}\r`);
  const cdp = await phone.page.context().newCDPSession(phone.page);
  /** Each step is the fingers' places. */
  async function touch(...steps) {
    for (const [n, step] of steps.entries()) {
      const touchPoints = step.map(([x, y]) => ({ x, y }));
      await cdp.send('Input.dispatchTouchEvent', { type: n ? 'touchMove' : 'touchStart', touchPoints });
    }
    await cdp.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] });
  }
  return { ...phone, desk, sizes, touch, screen: () => rig.desk.call('screen', { session: id }) };
}

test('each key of the bar sends its bytes, and Ctrl changes the next letter', async () => {
  const { page, button, sees, screen } = await shell("stty raw -echo; echo RAW''MODE; cat -vT");
  await sees('RAWMODE');
  for (const key of ['Esc', 'Tab', 'Shift+Tab', 'Page up', 'Page down', 'y', 'n', 'Left', 'Ctrl-C', 'Ctrl'])
    await button(key).tap();
  await page.keyboard.type('r');
  await button('Enter').tap();
  await expect.poll(screen).toContain('^[^I^[[Z^[[5~^[[6~yn^[[D^C^R^M');
});

test('a line gets its Enter even when the terminal is left at once', async () => {
  const { page, button, screen } = await shell('');
  await page.getByRole('textbox', { name: 'Terminal input' }).fill("echo RA''N");
  await button('Enter').evaluate((enter) => {
    enter.click();
    document.querySelector('[aria-label^="Back"]').click();
  });
  await expect.poll(screen).toContain('RAN');
});

test('a drag scrolls back, a pinch zooms, and the desk takes a fitted size back by typing', async () => {
  const { page, button, sees, touch, desk, sizes } = await shell('seq -f line%g 200');
  await sees('line200');
  await touch([[200, 200]], [[200, 300]], [[200, 550]]);
  await page.getByText('line200').waitFor({ state: 'detached' });
  const font = () => page.locator('.xterm-rows').evaluate((rows) => parseFloat(getComputedStyle(rows).fontSize));
  const before = await font();
  await touch(
    [
      [150, 300],
      [250, 300],
    ],
    [
      [120, 300],
      [280, 300],
    ],
  );
  await expect.poll(font).toBeGreaterThan(before * 1.4);
  expect(sizes.at(-1)).toBe(70);
  await button('Fit to phone').tap();
  await expect.poll(() => sizes.at(-1)).toBeLessThan(55);
  await sees('line200');
  desk.input(' ');
  await expect.poll(() => sizes.at(-1)).toBe(70);
});

test('a link that a program broke over rows opens whole, and the text is copied', async () => {
  const { page, button, sees } = await shell("printf 'https://sign.test/%0150d\\n' 7 | fold -w 68");
  const last = page.locator('.xterm-rows').getByText(/^0+7$/);
  await page.evaluate(() => (window.open = (url) => (window.opened = url)));
  const { x, y, height } = await last.boundingBox();
  await page.touchscreen.tap(x + 20, y + height / 2);
  await expect.poll(() => page.evaluate(() => window.opened)).toBe(`https://sign.test/${'7'.padStart(150, '0')}`);
  await button('Select text').tap();
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await button('Copy all').tap();
  await sees('Copied');
  expect(await page.evaluate(() => navigator.clipboard.readText())).toContain('https://sign.test/000');
});
