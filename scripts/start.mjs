// `npm start`: installs and builds what is missing, and runs Baton in VS Code, or else in a browser.
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { install, ROOT, run } from './setup.mjs';

install();
run(process.execPath, ['scripts/build.mjs']);

const baton = (...args) => run(process.execPath, ['dist/cli.js', ...args]);

/** False without VS Code, and in a remote window's terminal, whose `code` opens no development window. */
async function openEditor() {
  const { default: which } = await import('which');
  const code = which.sync('code', { nothrow: true });
  const noScreen = process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY;
  if (!code || code.includes('remote-cli') || noScreen) return false;
  // On Windows it is a `.cmd` shim, which only a shell can run.
  const shell = process.platform === 'win32';
  const [file, ...args] = [code, '--new-window', `--extensionDevelopmentPath=${ROOT}`, ROOT].map((word) =>
    shell ? `"${word}"` : word,
  );
  return spawnSync(file, args, { stdio: 'inherit', shell }).status === 0;
}

if (await openEditor()) {
  console.log('In the new VS Code window, run "Baton: Start agent session" from the command palette.');
} else {
  // The browser can start sessions only in a known project.
  baton('projects', 'add', ROOT);
  baton('open');
  console.log(
    `Baton runs in the background. To end it: node ${path.relative('.', path.join(ROOT, 'dist/cli.js'))} stop`,
  );
}
