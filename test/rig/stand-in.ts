// Executables in place of programs that would reach a network or change the machine.
import fs from 'node:fs';
import path from 'node:path';

export function isAlive(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== 'linux' || !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** Puts `name` in `folder`. It behaves as the file of `stand-ins/` that `as` names, by the state that `set` gives it. */
export function standIn(folder: string, name: string, as = name) {
  const file = path.join(folder, name);
  fs.mkdirSync(folder, { recursive: true });
  const script = `#!${process.execPath}
    const fs = require('node:fs');
    const [args, state] = [process.argv.slice(2), JSON.parse(fs.readFileSync(__filename + '.json', 'utf8'))];
    // In one step, since the test or another run may be reading it.
    function save(values) {
      fs.writeFileSync(__filename + process.pid, JSON.stringify({ ...state, ...values }));
      fs.renameSync(__filename + process.pid, __filename + '.json');
    }
    fs.appendFileSync(__filename + '.calls', JSON.stringify({ pid: process.pid, args }) + '\\n');
    require(${JSON.stringify(path.join(import.meta.dirname, 'stand-ins', `${as}.cjs`))})({ args, state, save });`;
  fs.writeFileSync(file, script, { mode: 0o755 });
  fs.writeFileSync(`${file}.json`, '{}');
  fs.writeFileSync(`${file}.calls`, '');
  const state = () => JSON.parse(fs.readFileSync(`${file}.json`, 'utf8'));
  const calls = () =>
    fs
      .readFileSync(`${file}.calls`, 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return {
    state,
    calls,
    set: (values) => fs.writeFileSync(`${file}.json`, JSON.stringify({ ...state(), ...values })),
    running: () => calls().filter(({ pid }) => isAlive(pid)),
  };
}
