import fs from 'node:fs';
import path from 'node:path';
import { makeRepository } from './repository';

/** Starts a session of the phone rig's in a new repository, whose first commit holds `files`. */
export async function startInRepository(rig, agent, files, options = {}) {
  const cwd = fs.mkdtempSync(path.join(rig.box.root, 'app-'));
  const repository = makeRepository(cwd, files);
  rig.box.trust(cwd);
  await rig.desk.call('addProject', { path: cwd });
  return { ...repository, cwd, id: await rig.start(agent, { cwd, ...options }) };
}
