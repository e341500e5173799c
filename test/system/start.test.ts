import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { pairDevice } from '../rig/device';
import { makeSandbox, ROOT } from '../rig/sandbox';

/** Runs `npm start` on a machine with a screen, whose `code` is this script. */
async function start(code) {
  const box = await makeSandbox({ agents: false });
  onTestFinished(() => box.close());
  fs.writeFileSync(path.join(box.bin, 'code'), `#!/bin/sh\n${code}\n`, { mode: 0o755 });
  const env = { ...box.env, DISPLAY: 'none', BROWSER: 'true' };
  const { stdout } = await promisify(execFile)(process.execPath, ['scripts/start.mjs'], { cwd: ROOT, env });
  return { box, stdout };
}

test('npm start opens a development window where there is VS Code', async () => {
  const { box, stdout } = await start('printf "%s\\n" "$@"');
  expect(stdout.split('\n')).toContain(`--extensionDevelopmentPath=${ROOT}`);
  expect(await box.baton('status', '--json')).toMatchObject({ running: false });
});

test('npm start otherwise prints a link that pairs a browser, with a project to start in', async () => {
  const { stdout } = await start('exit 127');
  const { client } = await pairDevice(/^http:\S+/m.exec(stdout)[0]);
  onTestFinished(() => client.close());
  expect(client.overview.value.projects).toMatchObject([{ path: fs.realpathSync(ROOT) }]);
});
