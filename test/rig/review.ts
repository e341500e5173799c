import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

/** Starts a session of the phone rig's in a new repository, whose first commit holds `files`. */
export async function startInRepository(rig, agent, files, options = {}) {
  const cwd = fs.mkdtempSync(path.join(rig.box.root, 'app-'));
  const git = (...args) => execFileSync('git', args, { cwd, env: rig.box.env, encoding: 'utf8' }).trimEnd();
  const write = (contents) => {
    for (const [name, content] of Object.entries(contents)) {
      fs.mkdirSync(path.dirname(path.join(cwd, name)), { recursive: true });
      fs.writeFileSync(path.join(cwd, name), content);
    }
  };
  write(files);
  git('init', '-qb', 'main');
  git('config', 'user.name', 'Test');
  git('config', 'user.email', 'test@example.com');
  git('add', '.');
  git('commit', '-qm', 'Start');
  rig.box.trust(cwd);
  await rig.desk.call('addProject', { path: cwd });
  const id = await rig.start(agent, { cwd, ...options });
  return { id, cwd, git, write, read: (name) => fs.readFileSync(path.join(cwd, name)) };
}
