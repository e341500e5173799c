// Installs what a fresh clone lacks. It uses nothing but Node, since nothing else is there yet.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

export const ROOT = path.join(import.meta.dirname, '..');

/** Runs a command in the project's root, and ends this process if it fails. */
export function run(file, args, options = {}) {
  // npm is a `.cmd` shim on Windows.
  const shell = process.platform === 'win32' && file === 'npm';
  const { status, error } = spawnSync(file, args, { cwd: ROOT, stdio: 'inherit', shell, ...options });
  if (error) console.error(`Could not run ${file}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/** Installs the packages of the project, or of a folder in it, unless they match its lock file already. */
export function install(folder = '.') {
  const cwd = path.join(ROOT, folder);
  const versions = (file) => {
    const full = path.join(cwd, file);
    return fs.existsSync(full) ? JSON.parse(fs.readFileSync(full, 'utf8')).packages : {};
  };
  const installed = versions('node_modules/.package-lock.json');
  const missing = ([name, { version, optional }]) => name && !optional && installed[name]?.version !== version;
  // An npm that ignores `allowScripts` runs Grok's install script, which would replace the user's own Grok.
  const env = { ...process.env, GROK_HOME: path.join(cwd, 'node_modules', '.grok') };
  if (Object.entries(versions('package-lock.json')).some(missing)) run('npm', ['ci', '--include=dev'], { cwd, env });
}
