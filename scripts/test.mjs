// `npm test`: installs and builds what the tests need, and runs them with no way out but loopback.
// Arguments go to vitest, as in `npm test -- test/system/cli.test.ts`.
import { install, run } from './setup.mjs';

install();
// test/rig/needs.ts says which tests a system skips. What only those use is not asked for.
const posix = process.platform !== 'win32';
if (posix) install('test/agents');
const { findVSCode } = await import('./find-vscode.mjs');
const { findCaddy, findNats } = await import('./find-caddy.mjs');
const { findWebKit } = await import('./find-webkit.mjs');
let programs;
try {
  if (process.platform === 'linux') findWebKit();
  const servers = posix && { CADDY: findCaddy(), NATS_SERVER: findNats() };
  programs = { ...servers, ...(await findVSCode()), ...(await findVSCode('oldest')) };
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
run(process.execPath, ['scripts/package.mjs']);
const vitest = [process.execPath, 'node_modules/vitest/vitest.mjs', 'run', ...process.argv.slice(2)];
run(process.execPath, ['scripts/isolate.mjs', ...vitest], { env: { ...process.env, ...programs } });
