// npm runs this before it packs Baton, and when it installs it from a git URL.
import fs from 'node:fs';
import { run } from './setup.mjs';

const ONLY_FOR_DEVELOPERS =
  /^(@types\/|@vscode\/(vsce|test-)|axe-|fast-check|oxlint|playwright|prettier|typescript|vitest)/;

const { npm_config_global: global, npm_config_install_links: copies } = process.env;
if (global && !copies && /git-clone\w+$/.test(process.cwd())) {
  console.error('Add --install-links. Without it, npm links a global install to a clone that it then deletes.');
  process.exit(1);
}

// Under `npm install --global`, npm installs nothing in its clone. Removing from the locked tree installs all the rest.
if (!fs.existsSync('node_modules')) {
  const { devDependencies } = JSON.parse(fs.readFileSync('package.json', 'utf8'));
  const unused = Object.keys(devDependencies).filter((name) => ONLY_FOR_DEVELOPERS.test(name));
  run('npm', ['uninstall', '--no-global', '--prefix=.', '--include=dev', '--no-save', '--ignore-scripts', ...unused]);
}
await import('./build.mjs');
