// `npm run bench`: installs and builds what it needs, and measures in a network namespace of its own.
// Arguments choose measures, as in `npm run bench -- echo flood`.
import fs from 'node:fs';
import { install, ROOT, run } from '../scripts/setup.mjs';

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

// The rig is TypeScript, and looks for the project two folders up.
const bundle = '.cache/bench/main.mjs';
const { build } = await import('esbuild');
await build({
  absWorkingDir: ROOT,
  entryPoints: ['bench/main.mjs'],
  outfile: bundle,
  bundle: true,
  platform: 'node',
  format: 'esm',
  packages: 'external',
  define: { BATON_BUILD: fs.readFileSync(`${ROOT}/dist/build.json`, 'utf8') },
});
run(process.execPath, ['scripts/isolate.mjs', process.execPath, bundle, ...chosen], {
  env: { ...process.env, ...vscode },
});
