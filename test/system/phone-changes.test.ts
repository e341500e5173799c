import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { check } from '../rig/axe';
import { usePhoneRig } from '../rig/phone';
import { startInRepository } from '../rig/review';

const rig = usePhoneRig();

const CART = `// What an order costs.
import { taxOn } from './tax';

export function total(items: Item[], coupon?: Coupon): number {
  const greeting = 'hello';
  const sum = items.reduce((all, { price, count }) => all + price * count, 0);
  return sum + taxOn(sum);
}
`;

/** The real Claude Code in a repository, and a phone on its Changes tab. `turn` runs a prompt to its end. */
async function start(files) {
  const repo = await startInRepository(rig, 'claude', files, { settings: { mode: 'default' } });
  const session = repo.id;
  const phone = await rig.pairedPhone(session, { reducedMotion: 'reduce' });
  const steps = async () => (await rig.desk.call('changes', { session, scope: 'turn' })).steps.length;
  async function turn(text, meanwhile = () => {}) {
    const before = await steps();
    await rig.desk.post('prompt', { session, text });
    await expect.poll(() => rig.session(session).requests.length).toBe(1);
    meanwhile();
    await rig.desk.post('answer', { session, request: rig.session(session).requests[0].id, option: 'allow' });
    await expect.poll(steps).toBe(before + 1);
  }
  await phone.page.getByRole('tab', { name: 'Changes' }).tap();
  await phone.sees('No changes');
  return { ...repo, ...phone, turn, file: (name) => phone.page.getByRole('region', { name, exact: true }) };
}

test('undo from the phone restores a file byte for byte, keeps a later edit, and can be undone', async () => {
  const original = `\ufeff${CART.replaceAll('\n', '\r\n')}// naïve\t `;
  const { id, cwd, page, button, sees, turn, write, file } = await start({
    'cart.ts': original,
    'notes.md': 'Notes\n',
  });
  const bytes = (name = 'cart.ts') => fs.readFileSync(path.join(cwd, name));
  const undo = async (name, outcome) => {
    await name.tap();
    await sees('Files that git ignores are not covered');
    await button('Undo').tap();
    await page.getByRole('dialog', { name: outcome }).waitFor();
  };
  await turn('mock:edit cart.ts', () => write({ 'notes.md': 'Notes\nMine\n' }));
  await file('cart.ts').getByRole('insertion').getByText('goodbye').waitFor();
  const edited = bytes();

  write({ 'cart.ts': String(edited).replace('goodbye', 'farewell') });
  await undo(button('Undo turn'), 'Later edits conflict');
  await page.getByRole('dialog').getByText('cart.ts', { exact: true }).waitFor();
  await check(page, 'Conflict');
  expect([bytes().includes('farewell'), String(bytes('notes.md'))]).toEqual([true, 'Notes\nMine\n']);
  await button('Done').tap();

  const later = Buffer.concat([edited, Buffer.from('\r\n// Added later')]);
  write({ 'cart.ts': later });
  await undo(button('Undo turn'), 'Check these files first');
  await page.getByRole('dialog').getByText('notes.md', { exact: true }).waitFor();
  await check(page, 'Confirmation');
  expect(bytes()).toEqual(later);
  await button('Undo anyway').tap();
  await button('Undo this undo').waitFor();
  await check(page, 'Undone');
  const restored = Buffer.from(`${original}\r\n// Added later`);
  expect([bytes(), String(bytes('notes.md'))]).toEqual([restored, 'Notes\n']);
  await button('Undo this undo').tap();
  await sees(/an undo: 2 files/);
  expect([bytes(), String(bytes('notes.md'))]).toEqual([later, 'Notes\nMine\n']);
  await button('Done').tap();

  await undo(file('cart.ts').getByRole('button', { name: 'Undo file' }), 'Undone');
  expect([bytes(), String(bytes('notes.md'))]).toEqual([restored, 'Notes\nMine\n']);
  await rig.desk.post('prompt', { session: id, text: 'Carry on' });
  await expect.poll(() => rig.box.model.prompts.at(-1)).toMatch(/cart\.ts.*Carry on/s);
});

test('every kind of change shows, in each scope, and comments outlive the app and go as one prompt', async () => {
  const script = `
    sed -i "s/taxOn(sum);/taxOn(sum, coupon);/; /greeting/d" src/cart.ts
    mv old.md new.md; rm gone.txt; chmod +x run.sh; printf '\\0\\1' > data.bin; cp icon.png logo.png
    seq 5000 | sed 's/.*/export const value& = compute("item &", &);/' > table.ts`;
  const icon = fs.readFileSync('webview/phone/public/icon-192.png');
  const files = { 'src/cart.ts': CART, 'old.md': '# Old\n', 'gone.txt': 'Gone\n', 'run.sh': script, 'icon.png': icon };
  const { id, git, page, network, button, sees, turn, write, file } = await start(files);
  git('switch', '-qc', 'work');
  await turn('mock:bash sh run.sh');
  await sees('7 files');
  await sees('Renamed from old.md');
  await file('run.sh').getByText('is now executable').waitFor();
  await file('data.bin').getByText('A binary file').waitFor();
  await file('gone.txt').getByText('Gone', { exact: true }).waitFor();
  await check(page, 'Changes');
  await button('Show image').tap();
  await expect.poll(() => page.getByRole('img', { name: 'After' }).evaluate((img) => img.naturalWidth)).toBe(192);
  await file('src/cart.ts').scrollIntoViewIfNeeded();
  await file('src/cart.ts').getByRole('insertion').getByText(', coupon').waitFor();
  expect(await file('src/cart.ts').locator('.syntax-keyword').allTextContents()).toContain('return');

  const comment = page.getByRole('textbox', { name: 'Comment' });
  await page.getByText("const greeting = 'hello'").tap();
  await comment.fill('Why did this go?');
  await check(page, 'Comment');
  await button('Done').tap();
  await button('Why did this go?').waitFor();
  await check(page, 'Commented');

  await button('Show 5,000 changed lines').tap();
  await sees('value1 ');
  const toEnd = (pane) => (pane.scrollTo(0, pane.scrollHeight), pane.textContent.includes('value5000'));
  await expect.poll(() => page.locator('.reading').evaluate(toEnd)).toBe(true);
  await button('Comment on added line 5000').tap();
  expect(await page.locator('.code-line').count()).toBeLessThan(400);
  await comment.fill('One too many');
  await page.reload();
  await file('run.sh').getByRole('checkbox', { name: 'Viewed' }).check();
  await sees('1 viewed');

  await button('Unseen').tap();
  await sees('1 viewed');
  expect(await file('run.sh').getByRole('button').first().getAttribute('aria-expanded')).toBe('false');
  await page.getByRole('tab', { name: 'Chat' }).tap();
  const unseen = async () => (await rig.desk.call('changes', { session: id, scope: 'unseen' })).files.length;
  await expect.poll(unseen).toBe(0);
  write({ 'later.txt': 'Later\n' });
  await page.getByRole('tab', { name: 'Changes' }).tap();
  for (const [scope, summary] of Object.entries({ Unseen: /^1 file /, Session: /^8 files /, Branch: 'against main' })) {
    await button(scope).tap();
    await sees(summary);
  }

  await button('List comments').tap();
  await sees('table.ts:5000');
  await check(page, 'Comments');
  network.cut();
  await page.getByRole('dialog').getByRole('button', { name: 'Send 2 comments' }).tap();
  await sees('Waiting for the connection');
  network.up = true;
  await page.reload();
  await expect
    .poll(() => rig.box.model.prompts.at(-1))
    .toBe(
      [
        'Please address these review comments.',
        "src/cart.ts:5 (a removed line, by its old number)\n> const greeting = 'hello';\nWhy did this go?",
        'table.ts:5000\n> export const value5000 = compute("item 5000", 5000);\nOne too many',
      ].join('\n\n'),
    );
  await page.getByRole('tab', { name: 'Changes' }).tap();
  await sees('7 files');
  expect(await button('List comments').count()).toBe(0);
});
