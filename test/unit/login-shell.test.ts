import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { loginEnv } from '../../src/system/environment';

test('tcsh is asked to log in the one way that it accepts', async () => {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'baton-login-'));
  onTestFinished(() => (vi.unstubAllEnvs(), fs.rmSync(home, { recursive: true })));
  const tcsh = path.join(home, 'tcsh');
  fs.writeFileSync(tcsh, '#!/bin/sh\n[ "$*" = -l ] && FROM_LOGIN=yes exec /bin/sh\n', { mode: 0o700 });
  vi.stubEnv('HOME', home).stubEnv('SHELL', tcsh);
  expect((await loginEnv()).FROM_LOGIN).toBe('yes');
});
