import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { tmuxFor } from '../../src/runtime/tmux/find';

test('a tmux that was too old is taken once it is updated', async () => {
  const PATH = fs.mkdtempSync(path.join(os.tmpdir(), 'baton-tmux-'));
  onTestFinished(() => fs.rmSync(PATH, { recursive: true }));
  const file = path.join(PATH, 'tmux');
  const install = (version) => fs.writeFileSync(file, `#!/bin/sh\necho tmux ${version}\n`, { mode: 0o700 });
  install('3.2a');
  await expect(tmuxFor('tmux', { PATH })).rejects.toThrow('is version 3.2a');
  install('3.5');
  expect(await tmuxFor('tmux', { PATH })).toBe(file);
});
