// What the editor tests share: a sandbox with VS Code on it, and the steps that a user takes there.
import jsQR from 'jsqr';
import type { Page } from 'playwright-core';
import { makeSandbox } from '../rig/sandbox';
import { startVSCode, until, type VSCodeOptions, type Workbench } from '../rig/vscode';

type DeskOptions = Partial<VSCodeOptions> & { agents?: string[] | false };

export async function openDesk({ agents, ...options }: DeskOptions = {}) {
  const box = await makeSandbox({ agents });
  const vscode = await startVSCode({ bare: true, ...options, env: box.desktopEnv }).catch(async (error) => {
    await box.close();
    throw error;
  });
  const close = async () => {
    // The host first: one inside a window has agents to end.
    await box.exec(['stop']);
    await vscode.stop();
    await box.close();
  };
  const sessions = () => box.baton('list', '--json');
  const running = async () => JSON.parse((await box.exec(['status', '--json'])).stdout).running;
  return { box, vscode, sessions, running, close };
}

export async function startAgent(window: Workbench, label: string) {
  await window.command('Baton: Start agent session');
  await window.choice(label).click();
}

export const chatIn = (window: Workbench) => window.webview('.chat');
export const statusBar = (window: Workbench) => window.page.locator('[id="baton.baton-agents.baton.status"]');
export const badge = (window: Workbench) => window.page.locator('.activitybar [aria-label^="Baton"] .badge-content');
export const activeTab = (window: Workbench) => window.page.locator('.tab.active .label-name');
export const button = (scope, name: string) => scope.getByRole('button', { name, exact: true });
export const composer = (scope) => scope.getByRole('textbox', { name: 'Message', exact: true });

/** Sends a prompt from a chat in the editor or on the phone. */
export async function send(scope, text: string) {
  await composer(scope).fill(text);
  await button(scope, 'Send').click();
}

/** Clicks the inline action of a row. */
export async function rowAction(window: Workbench, name: string, action: string, view?: string) {
  const row = window.rows(undefined, view).filter({ has: window.page.getByText(name, { exact: true }) });
  await row.hover();
  await row.getByRole('button', { name: action }).click();
}

/** Reads the QR code from a screenshot of the window, as a camera would. */
export async function scanQR(page: Page) {
  const png = (await page.screenshot()).toString('base64');
  const { pixels, width, height } = await page.evaluate(async (png) => {
    const image = await createImageBitmap(new Blob([Uint8Array.from(atob(png), (char) => char.charCodeAt(0))]));
    const { width, height } = image;
    const canvas = new OffscreenCanvas(width, height).getContext('2d');
    canvas.drawImage(image, 0, 0);
    const { data } = canvas.getImageData(0, 0, width, height);
    // One string crosses to the test far faster than millions of numbers.
    return { pixels: new Uint8Array(data.buffer).toBase64(), width, height };
  }, png);
  return jsQR(new Uint8ClampedArray(Buffer.from(pixels, 'base64')), width, height)?.data;
}

/** Runs "Continue on phone" and opens the link in its QR code on `phone`. Returns the pairing page. */
export async function pairPhone(window: Workbench, phone: Page) {
  await window.command('Baton: Continue on phone');
  const panel = await window.webview('.pairing');
  await button(panel.getByRole('group', { name: 'This computer' }), 'Use this route').click();
  await panel.getByRole('img', { name: 'QR code' }).waitFor();
  await phone.goto(await until(() => scanQR(window.page), 'a readable QR code'));
  return panel;
}

/** Answers the input box whose prompt has this text. */
export async function enter(window: Workbench, prompt: string, text: string) {
  await window.page.locator('.quick-input-message', { hasText: prompt }).waitFor();
  await window.page.locator('.quick-input-box input').fill(text);
  await window.page.keyboard.press('Enter');
}

/** Folds or unfolds a view of the sidebar. */
export const toggleView = (window: Workbench, name: string) =>
  window.page.locator('.pane-header .title', { hasText: name }).click();
