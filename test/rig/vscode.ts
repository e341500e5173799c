// Drives a real VS Code with a throw-away profile: code-server in headless Chromium, or else the desktop app.
import { execFile, spawn } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { resolveCliArgsFromVSCodeExecutablePath } from '@vscode/test-electron';
import { _electron, type Page } from 'playwright-core';
import { launchBrowser } from './browser';
import { pollBriskly } from './polling';
import { installStopwatch } from './stopwatch';

const ROOT = path.join(import.meta.dirname, '../..');
const run = promisify(execFile);

const SETTINGS = {
  'telemetry.telemetryLevel': 'off',
  'extensions.autoCheckUpdates': false,
  'extensions.autoUpdate': false,
  'workbench.enableExperiments': false,
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'chat.disableAIFeatures': true,
  'git.openRepositoryInParentFolders': 'never',
  'remote.autoForwardPorts': false,
  'window.autoDetectColorScheme': false,
  'window.dialogStyle': 'custom',
  'window.menuStyle': 'custom',
  'workbench.reduceMotion': 'on',
  // Only the DOM renderer keeps a terminal's text readable.
  'terminal.integrated.gpuAcceleration': 'off',
};

export interface VSCodeOptions {
  /** The editor's whole environment, which its extension hosts inherit. It must set BATON_HOME. */
  env: Record<string, string | undefined>;
  /** The oldest VS Code that `engines` names, in place of the newest. */
  oldest?: boolean;
  /** Without the built-in extensions, such as languages, themes and Git, which take a second of each window's start. */
  bare?: boolean;
  settings?: object;
  /** Folders are trusted unless this is false. */
  trusted?: boolean;
  viewport?: { width: number; height: number };
  scale?: number;
  /** Folders of further extensions. */
  extensions?: string[];
}

/** Polls until `probe` gives something truthy. A throw counts as "not yet". */
export async function until<T>(probe: () => T | Promise<T>, what: string, timeout = 45_000) {
  let cause;
  for (const end = Date.now() + timeout; Date.now() < end; await sleep(50)) {
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
  }
  throw new Error(`Timed out waiting for ${what}`, { cause });
}

/** Packs the extension, unless the VSIX is newer than the build. Returns its path. */
export async function packaged() {
  const { name, version } = JSON.parse(fs.readFileSync(`${ROOT}/package.json`, 'utf8'));
  const vsix = path.join(ROOT, `${name}-${version}.vsix`);
  const time = (file) => fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (time(vsix) <= time(`${ROOT}/dist/build.json`)) await run(process.execPath, [`${ROOT}/scripts/package.mjs`]);
  return vsix;
}

/** Starts VS Code with the packaged extension installed. A host that it launches is the caller's to stop. */
export async function startVSCode(options: VSCodeOptions) {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'baton-vscode-'));
  const cleanups: (() => unknown)[] = [() => fs.promises.rm(dir, { recursive: true, force: true, maxRetries: 10 })];
  const stop = async () => {
    while (cleanups.length) await cleanups.pop()();
  };
  try {
    // A remote window, which code-server's is, takes settings of the machine's scope only from the second.
    for (const scope of ['User', 'Machine']) {
      fs.mkdirSync(`${dir}/data/${scope}`, { recursive: true });
      const settings = { ...(scope === 'User' && SETTINGS), ...options.settings };
      fs.writeFileSync(`${dir}/data/${scope}/settings.json`, JSON.stringify(settings));
    }
    const activationTimes = installStopwatch(`${dir}/extensions`);
    for (const folder of options.extensions ?? [])
      fs.cpSync(folder, `${dir}/extensions/test.${path.basename(folder)}-1.0.0`, { recursive: true });
    // The code-server launcher splits its arguments at spaces, which the project's path may have.
    fs.copyFileSync(await packaged(), `${dir}/baton.vsix`);
    const profile = ['--user-data-dir', `${dir}/data`, '--extensions-dir', `${dir}/extensions`];
    const prefix = options.oldest ? 'OLDEST_' : '';
    const desktopCode = process.env[`${prefix}DESKTOP_CODE`];
    const bin = desktopCode || process.env[`${prefix}CODE_SERVER`];
    if (!bin) throw new Error(`No VS Code was found. Run \`npm test\`, or set ${prefix}CODE_SERVER.`);
    const args = [...profile, '--disable-telemetry'];
    if (options.trusted !== false) args.push('--disable-workspace-trust');
    if (options.bare) args.push('--builtin-extensions-dir', fs.mkdtempSync(`${dir}/none-`));
    const setup = {
      bin,
      dir,
      cleanups,
      install: [...profile, '--install-extension', `${dir}/baton.vsix`],
      args,
    };
    const openPage = await (desktopCode ? desktop : codeServer)(setup, options);
    /** Opens a window on `folder`, or an empty one. */
    const open = async (folder?: string) => new Workbench(await openPage(folder)).ready();
    return { open, activationTimes, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function codeServer({ bin, dir, cleanups, install, args }, { env: given, viewport, scale }: VSCodeOptions) {
  fs.writeFileSync(`${dir}/config.yaml`, 'auth: none\n');
  const config = ['--config', `${dir}/config.yaml`];
  // Its launcher runs the first `node` on PATH, and needs the one installed beside it.
  const PATH = path.dirname(bin) + path.delimiter + given.PATH;
  const env = { ...given, PATH, XDG_DATA_HOME: `${dir}/xdg`, EXTENSIONS_GALLERY: '{}' };
  const launching = launchBrowser();
  cleanups.push(() => launching.then((browser) => browser.close(), Boolean));
  const [browser] = await Promise.all([launching, run(bin, [...config, ...install], { env })]);

  const local = ['--bind-addr', '127.0.0.1:0', '--disable-update-check', '--disable-proxy'];
  const server = spawn(bin, [...config, ...args, ...local], { env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const kill = () => server.exitCode === null && process.kill(-server.pid, 'SIGKILL');
  process.once('exit', kill);
  cleanups.push(() => (process.off('exit', kill), kill()));
  let log = '';
  for (const stream of [server.stdout, server.stderr]) stream.on('data', (chunk) => (log += chunk));
  const url = await until(() => /listening on (http:\/\/127\.0\.0\.1:\d+)\//.exec(log)?.[1], 'code-server').catch(
    () => {
      throw new Error(`code-server did not start:\n${log}`);
    },
  );

  const context = await browser.newContext({
    viewport: viewport ?? { width: 1400, height: 900 },
    deviceScaleFactor: scale,
    // The server would compress the workbench anew for each window.
    extraHTTPHeaders: { 'accept-encoding': 'identity' },
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  return async (folder?: string) => {
    const page = await context.newPage();
    await page.goto(`${url}/?${new URLSearchParams(folder ? { folder } : { ew: 'true' })}`);
    return page;
  };
}

async function desktop({ bin: executablePath, cleanups, install, args }, options: VSCodeOptions) {
  const env = { DISPLAY: process.env.DISPLAY, XAUTHORITY: process.env.XAUTHORITY, ...options.env };
  const [cli] = resolveCliArgsFromVSCodeExecutablePath(executablePath);
  await run(cli, ['--no-sandbox', ...install], { env, shell: process.platform === 'win32' });
  let app;
  return async (folder?: string) => {
    const window = [
      ...args,
      '--no-sandbox',
      '--use-inmemory-secretstorage',
      '--new-window',
      ...(folder ? [folder] : []),
    ];
    if (app?.windows().length) {
      const [page] = await Promise.all([app.waitForEvent('window'), run(executablePath, window, { env })]);
      return page;
    }
    await app?.close();
    const launched = (app = await _electron.launch({ executablePath, args: window, env }));
    cleanups.push(() => launched.close());
    return launched.firstWindow();
  };
}

/** One window, used as a person would use it. */
export class Workbench {
  readonly page: Page;

  constructor(page: Page) {
    this.page = page;
    page.setDefaultTimeout(45_000);
    pollBriskly(page);
  }

  /** Waits until the window knows of Baton: a palette that is opened earlier lacks its commands. */
  async ready() {
    await this.page.locator('.activitybar [aria-label^="Baton"]').first().waitFor();
    return this;
  }

  /** Runs a palette command by its full label. Retries until it is listed. */
  async command(label: string) {
    // A longer command that starts the same has the typed part in an element of its own, too.
    const has = this.page.locator('.label-name', { hasText: new RegExp(`${label.replace(/\W/g, '\\$&')}$`) });
    const row = this.page.locator('.quick-input-list .monaco-list-row', { has }).first();
    const input = this.page.locator('.quick-input-box input');
    let timeout = 200;
    await until(async () => {
      // An open palette does not list a command that has come to apply since. A busy machine gets more time each round.
      timeout = Math.min(timeout * 2, 5000);
      if (!(await input.isVisible())) await this.page.keyboard.press('F1');
      await input.fill(`>${label}`, { timeout });
      try {
        await row.waitFor({ timeout });
        await row.click({ timeout: 5000 });
      } catch (error) {
        await this.page.keyboard.press('Escape');
        throw error;
      }
      return true;
    }, `the command "${label}"`);
  }

  /** A row of the open quick pick. A closed one's rows stay in the page, and the next one fills them anew. */
  choice(label: string) {
    const has = this.page.getByText(label, { exact: true });
    return this.page.locator('.quick-input-list .monaco-list-row').filter({ has, visible: true }).first();
  }

  /** The inner frame of the webview in which `selector` is visible. Ask again after a reload. */
  webview(selector: string) {
    return until(async () => {
      for (const frame of this.page.frames()) {
        if (!frame.parentFrame()?.parentFrame() || !(await frame.locator(selector).first().isVisible())) continue;
        if (await (await frame.parentFrame().frameElement()).isVisible()) return frame;
      }
    }, `a webview with ${selector}`);
  }

  /** The rows on screen in the visible terminals. */
  async terminalText() {
    const rows = await this.page.locator('.terminal-wrapper .xterm-rows:visible > div').allTextContents();
    return rows.map((row) => row.replaceAll('\u00a0', ' ').trimEnd()).join('\n');
  }

  /** Clicks the terminal first, since showing it does not always win the focus from a webview. */
  async typeInTerminal(text: string) {
    await this.page
      .locator('.terminal-wrapper .xterm-screen:visible')
      .last()
      .click({ position: { x: 4, y: 4 } });
    await this.page.keyboard.type(text);
  }

  /** The rows that have this text, in the sidebar's view of this name. */
  rows(text?: string | RegExp, view = 'Sessions') {
    const has = this.page.locator('.pane-header .title', { hasText: view });
    return this.page.locator('.part.sidebar .pane', { has }).locator('.monaco-list-row').filter({ hasText: text });
  }

  /** The notification toasts that have this text. */
  toasts(text?: string | RegExp) {
    return this.page.locator('.notifications-toasts .notification-list-item').filter({ hasText: text });
  }

  /** A click on something under a toast would wait until that has timed out. */
  clearToasts() {
    return this.command('Notifications: Clear All Notifications');
  }

  /** Reloads the window, which starts a new extension host. */
  async reload() {
    await Promise.all([this.page.waitForEvent('load'), this.command('Developer: Reload Window')]);
    await this.ready();
  }
}
