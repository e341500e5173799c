// Snapshots of a repository with 50,000 files in 2,500 folders, each timed through a list of changes.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { randomId } from '../src/protocol/ids';
import { percentile, timed } from './measures.mjs';

const lines = (count, mark) => Array.from({ length: count }, (_, at) => `const line${at} = '${mark}';\n`).join('');

async function changes({ box, defer }) {
  const cwd = path.join(box.root, 'large');
  const file = (at) => path.join(cwd, `part${at % 50}`, `module${at % 2500}`, `file${at}.ts`);
  if (!fs.existsSync(cwd)) {
    for (let at = 0; at < 50_000; at++) {
      if (at < 2500) fs.mkdirSync(path.dirname(file(at)), { recursive: true });
      fs.writeFileSync(file(at), lines(40, at));
    }
    const pack = 'git -c core.bigFileThreshold=1 add .';
    execFileSync('sh', ['-ec', `git init -q; ${pack}`], { cwd, env: box.env });
  }
  fs.writeFileSync(file(0), lines(2500, 'before'));
  // Git reads a file again for as long as it is as new as the index.
  await sleep(1100);
  const client = box.connect();
  const session = randomId();
  defer(() => client.call('remove', { session }).finally(() => client.close()));
  const list = () => client.call('changes', { session, scope: 'session' });
  await client.call('run', { id: session, agent: 'demo', cwd, args: [], env: box.env });
  const first = await timed(() => client.call('changes', { session, scope: 'turn' }));

  const times = [];
  while (times.length < 9) {
    for (let at = 1; at <= 10; at++) fs.appendFileSync(file(at), '// edited\n');
    times.push(await timed(list));
  }
  fs.writeFileSync(file(0), lines(2500, 'after'));
  const { before, after } = (await list()).files.find(({ added }) => added === 2500);
  const diff = await timed(() => client.call('changeHunks', { session, before, after }));
  return { first, later: percentile(times, 0.5), diff };
}

export default {
  changes: {
    run: changes,
    alone: true,
    first: ['First snapshot of 50,000 files', 'ms'],
    later: ['Each later one, with 10 edits', 'ms', 200],
    diff: ['A diff of 5,000 lines', 'ms'],
  },
};
