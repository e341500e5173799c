import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

/** Short ways to work in a checkout, with none of this machine's git settings. */
export function checkout(folder) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  const git = (...args) => execFileSync('git', args, { cwd: folder, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  function write(files) {
    for (const [name, text] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
      fs.writeFileSync(path.join(folder, name), text);
    }
  }
  return {
    folder,
    git,
    write,
    read: (name) => fs.readFileSync(path.join(folder, name), 'utf8'),
    has: (name) => fs.existsSync(path.join(folder, name)),
    commit(files, subject = 'A change') {
      write(files);
      git('add', '--all');
      git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-m', subject);
    },
    /** All that a user could notice: HEAD, the index, and each file's content. */
    state: () => [git('rev-parse', 'HEAD'), git('status', '-sb', '-uall'), git('diff'), git('diff', '--cached')],
  };
}

export function makeRepository(folder, files?) {
  fs.mkdirSync(folder, { recursive: true });
  const repository = checkout(folder);
  repository.git('init', '-b', 'main');
  repository.git('config', 'user.name', 'Test');
  repository.git('config', 'user.email', 'test@example.com');
  if (files) repository.commit(files, 'The start');
  return repository;
}
