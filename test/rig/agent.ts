import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, beforeEach } from 'vitest';
import { makeSandbox } from './sandbox';
import { runSession } from './session';

/** One host for a test file. `start()` starts the real agent in a new, trusted folder, and waits for it. */
export function useAgent(id) {
  const rig = {
    box: undefined,
    client: undefined,
    async start({ folder = 'work', ...options } = {}) {
      const cwd = path.join(fs.mkdtempSync(path.join(rig.box.root, 'work', 'p-')), folder);
      fs.mkdirSync(cwd, { recursive: true });
      rig.box.trust(cwd);
      const session = await runSession(rig.box, rig.client, id, { cwd, ...options });
      await session.status('idle');
      return Object.assign(session, { cwd, file: (name) => path.join(cwd, name) });
    },
  };
  beforeAll(async () => {
    rig.box = await makeSandbox({ agents: [id] });
    fs.mkdirSync(path.join(rig.box.root, 'work'));
    rig.box.trust(path.join(rig.box.root, 'work'));
    await rig.box.baton('start');
    rig.client = rig.box.connect();
  });
  beforeEach(() => {
    rig.box.model.prompts.length = 0;
    rig.box.model.requests.length = 0;
  });
  afterAll(() => rig.box.close());
  return rig;
}
