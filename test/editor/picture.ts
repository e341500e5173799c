// The README's picture: the real Claude Code, on a scripted model, waits for an approval in VS Code and on a phone.
import fs from 'node:fs';
import path from 'node:path';
import { launchBrowser, openPhone } from '../rig/browser';
import { ROOT } from '../rig/sandbox';
import { until } from '../rig/vscode';
import { button, chatIn, openDesk, pairPhone, send, startAgent } from './desk';

const PROMPT = 'The cart total ignores quantities. Fix it and run the tests.';
const WINDOW = { width: 1180, height: 930 };
const PHONE = { width: 390, height: 844 };
const SCALE = 1.5;

const settings = { 'workbench.colorTheme': 'Dark Modern', 'terminal.integrated.fontSize': 12 };
const browser = await launchBrowser();
const { box, vscode, close } = await openDesk({ bare: false, settings, viewport: WINDOW, scale: SCALE });
try {
  const [shop, docs] = ['shop', 'docs'].map((name) => path.join(box.home, name));
  for (const folder of [shop, docs]) {
    fs.mkdirSync(folder);
    box.trust(folder);
  }
  const file_path = path.join(shop, 'cart.ts');
  fs.writeFileSync(file_path, 'export const total = (items: Item[]) =>\n  sum(items, (i) => i.price);\n');
  const call = (name, input) => ({ calls: [{ name, input }] });
  box.model.stage(PROMPT, 'Fix the cart total', [
    call('Read', { file_path }),
    call('Edit', { file_path, old_string: 'i.price', new_string: 'i.price * i.quantity' }),
    {
      text: 'Each price now counts once per unit.',
      ...call('Bash', { command: 'npm test', description: 'Run the tests' }),
    },
  ]);
  box.model.stage('Update the guide', 'Update the guide', [{ text: 'Done.' }]);
  await box.baton('run', 'claude', '--cwd', docs, '--name', 'guide', '--detach');
  await box.baton('send', 'guide', 'Update the guide');

  const window = await vscode.open(shop);
  await window.command('View: Show Baton');
  await startAgent(window, 'Claude Code');
  await chatIn(window);
  await box.baton('run', 'shell', '--cwd', shop, '--name', 'server', '--detach');
  const phone = await openPhone(browser, { viewport: PHONE, colorScheme: 'dark' });
  await pairPhone(window, phone);
  await send(phone, PROMPT);
  await button(phone, 'Allow').click();
  await phone.locator('.card', { hasText: 'npm test' }).waitFor();
  await window.command('View: Close Editor');
  await (await chatIn(window)).locator('.card', { hasText: 'npm test' }).waitFor();
  await until(async () => (await window.terminalText()).includes('Do you want to proceed?'), 'the dialog');
  await window.clearToasts();
  await phone.locator('.card.closed').waitFor({ state: 'hidden' });
  await window.page.mouse.move(200, 600);

  const image = async (page, style) =>
    `<img style="${style}" src="data:image/png;base64,${(await page.screenshot({ animations: 'disabled' })).toString('base64')}">`;
  const sheet = await browser.newPage({ viewport: { width: 1630, height: 934 }, deviceScaleFactor: SCALE });
  await sheet.setContent(`<body style="margin:0;height:100vh;display:flex;align-items:center;justify-content:space-between">
    ${await image(window.page, `width:${WINDOW.width}px;border:1px solid #555;border-radius:10px`)}
    ${await image(phone, `width:${PHONE.width}px;border:12px solid #3a3a40;border-radius:40px`)}`);
  await sheet.screenshot({ path: path.join(ROOT, 'docs/images/baton.png'), omitBackground: true });
} finally {
  await close();
  await browser.close();
}
