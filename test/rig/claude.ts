import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, beforeEach } from 'vitest';
import { makeSandbox } from './sandbox';
import { runSession } from './session';

/** One host for a test file. `claude()` starts the real Claude Code in a new, trusted folder, and waits for it. */
export function useClaude() {
  const rig = {
    box: undefined,
    client: undefined,
    async claude({ folder = 'work', ...options } = {}) {
      const cwd = path.join(fs.mkdtempSync(path.join(rig.box.root, 'p-')), folder);
      fs.mkdirSync(cwd, { recursive: true });
      rig.box.trust(cwd);
      const session = await runSession(rig.box, rig.client, 'claude', { cwd, ...options });
      await session.status('idle');
      return Object.assign(session, { cwd, file: (name) => path.join(cwd, name) });
    },
  };
  beforeAll(async () => {
    rig.box = await makeSandbox();
    await rig.box.baton('start');
    rig.client = rig.box.connect();
  });
  beforeEach(() => void rig.box.model.prompts.splice(0));
  afterAll(() => rig.box.close());
  return rig;
}
