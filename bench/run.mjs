// `npm run bench`: installs and builds what it needs, and measures in a network namespace of its own.
// Arguments choose measures, as in `npm run bench -- echo flood`.
import { runWithRig } from '../scripts/with-rig.mjs';
import { install, run } from '../scripts/setup.mjs';

if (process.platform !== 'linux') {
  console.error('The benchmark needs Linux, for its network namespace and for /proc.');
  process.exit(1);
}
install();
run(process.execPath, ['scripts/build.mjs']);

const chosen = process.argv.slice(2);
const { findVSCode } = await import('../scripts/find-vscode.mjs');
const needsEditor = !chosen.length || chosen.includes('activation');
// Without VS Code that one measure fails, and the others still run.
const vscode = needsEditor ? await findVSCode().catch((error) => console.error(error.message)) : undefined;

await runWithRig('bench/main.mjs', chosen, vscode);
