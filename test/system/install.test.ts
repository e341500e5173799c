// The npm package as a headless machine gets it: outside the checkout, and with no editor.
import { execFile } from 'node:child_process';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { spawn } from 'node-pty';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { launchBrowser, openPhone } from '../rig/browser';
import { makeSandbox, ROOT } from '../rig/sandbox';
import { Viewer } from '../rig/viewer';

let browser;
beforeAll(async () => void (browser = await launchBrowser()));
afterAll(() => browser.close());

/** A build from git takes its tools from npm's cache, where `npm ci` has left them. */
const env = { ...process.env, npm_config_offline: 'true', npm_config_update_notifier: 'false' };
const run = async (cwd, file, ...args) => (await promisify(execFile)(file, args, { cwd, env })).stdout;

async function packed({ root }) {
  const [{ filename }] = JSON.parse(await run(ROOT, 'npm', 'pack', '--json', '--pack-destination', root));
  return [path.join(root, filename)];
}

/** A repository of the working tree, committed or not. */
async function cloned({ root }) {
  const repository = path.join(root, 'repository');
  const git = (...args) => run(ROOT, 'git', `--git-dir=${repository}`, ...args);
  await git('init', '--bare');
  await git('--work-tree=.', 'add', '--all');
  await git('--work-tree=.', '-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-m', 'Baton');
  const url = `git+${pathToFileURL(repository).href}`;
  await expect(run(root, 'npm', 'install', '--global', '--prefix', 'linked', url)).rejects.toThrow(
    'Add --install-links',
  );
  return ['--install-links', url];
}

test.each([
  ['npm pack', packed],
  ['a git URL', cloned],
])(
  'installed from %s, it runs a session for a paired browser',
  async (_, source) => {
    const box = await makeSandbox({ agents: false });
    onTestFinished(box.close);
    const prefix = path.join(box.root, 'prefix');
    await run(box.root, 'npm', 'install', '--global', '--prefix', prefix, ...(await source(box)));

    const size = { cols: 200, rows: 60 };
    const baton = path.join(prefix, 'bin/baton');
    const pty = spawn(baton, ['run', 'shell', '--qr'], { ...size, cwd: box.project, env: box.env });
    onTestFinished(() => pty.kill());
    const viewer = new Viewer(size);
    pty.onData((data) => viewer.write(data));
    await expect.poll(() => viewer.text).toMatch(/█▀▀▀▀▀█[^]*press any key/);
    const [link] = /http\S+#pair=\S+/.exec(viewer.text);
    expect(await (await fetch(new URL('/healthz', link))).text()).toBe('ok\n');

    // The scan lands in the session, and lets the terminal go on to it.
    const page = await openPhone(browser);
    onTestFinished(() => page.context().close());
    await page.goto(link);
    await expect.poll(() => viewer.text).toContain('READY>');
    pty.write('echo "$((6 * 7)) here"\r');
    await page.getByText('42 here').first().waitFor();
  },
  300_000,
);
