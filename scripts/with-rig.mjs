import fs from 'node:fs';
import path from 'node:path';
import { ROOT, run } from './setup.mjs';

/** Runs a script that imports the test rig, with no way out but loopback. The project must be built. */
export async function runWithRig(entry, args, env) {
  // The rig is TypeScript, and looks for the project two folders up.
  const bundle = `.cache/rig/${path.parse(entry).name}.mjs`;
  const { build } = await import('esbuild');
  await build({
    absWorkingDir: ROOT,
    entryPoints: [entry],
    outfile: bundle,
    bundle: true,
    platform: 'node',
    format: 'esm',
    packages: 'external',
    define: { BATON_BUILD: fs.readFileSync(`${ROOT}/dist/build.json`, 'utf8') },
  });
  run(process.execPath, ['scripts/isolate.mjs', process.execPath, bundle, ...args], {
    env: { ...process.env, ...env },
  });
}
