import fs from 'node:fs';
import os from 'node:os';
import { defineConfig } from 'vitest/config';

// The usual folder is too long for a socket's path on macOS, and may have a shortened name on Windows.
const temp = fs.realpathSync.native(process.platform === 'darwin' ? '/tmp' : os.tmpdir());

const project = (name, test) => ({ extends: true, test: { name, include: [`test/${name}/**/*.test.ts`], ...test } });

export default defineConfig({
  define: { BATON_BUILD: JSON.stringify({ version: '0.0.0', id: 'test', time: 0 }) },
  test: {
    expect: { requireAssertions: true, poll: { timeout: 30_000, interval: 25 } },
    maxWorkers: 2,
    env: { TMPDIR: temp, TEMP: temp },
    runner: './test/rig/runner.ts',
    // It gives the reason for each test that is skipped.
    ...(process.platform !== 'linux' && { reporters: ['verbose'] }),
    projects: [
      project('unit', { testTimeout: 30_000 }),
      // The built host with real agents, through the CLI, the socket and the browser.
      project('system', { testTimeout: 120_000, hookTimeout: 120_000 }),
      // The packaged extension in a real VS Code.
      project('editor', { testTimeout: 300_000, hookTimeout: 180_000 }),
    ],
  },
});
