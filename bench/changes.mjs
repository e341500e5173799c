// Snapshots of a repository with 50,000 files in 2,500 folders, each timed through a list of changes, and file completion.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { when } from '../src/client/when';
import { randomId } from '../src/protocol/ids';
import { many, percentile, scaled, timed } from './measures.mjs';

const lines = (count, mark) => Array.from({ length: count }, (_, at) => `const line${at} = '${mark}';\n`).join('');

async function changes({ box, defer }) {
  // A host with no client would end while the files are made.
  const client = box.connect();
  await when(() => client.overview.value);
  const cwd = path.join(box.root, 'large');
  const file = (at) => path.join(cwd, `part${at % 50}`, `module${at % scaled(2500)}`, `file${at}.ts`);
  if (!fs.existsSync(cwd)) {
    for (let at = 0; at < scaled(50_000); at++) {
      if (at < scaled(2500)) fs.mkdirSync(path.dirname(file(at)), { recursive: true });
      fs.writeFileSync(file(at), lines(40, at));
    }
    // In parts, because git compares each file that it packs this way with all the earlier ones.
    const pack = 'for part in part*; do git -c core.bigFileThreshold=1 add $part; done';
    execFileSync('sh', ['-ec', `git init -q; ${pack}`], { cwd, env: box.env });
  }
  fs.writeFileSync(file(0), lines(2500, 'before'));
  // Git reads a file again for as long as it is as new as the index.
  await sleep(1100);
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
  const complete = (query) => timed(() => client.call('files', { session, query }));
  const listed = await complete('f');
  const keys = [];
  for (const query of ['fi', 'fil', 'file', 'file4', 'file42']) keys.push(await complete(query));
  return { first, later: percentile(times, 0.5), diff, listed, key: percentile(keys, 0.5) };
}

export default {
  changes: {
    run: changes,
    alone: true,
    first: [`First snapshot of ${many(50_000)} files`, 'ms'],
    later: ['Each later one, with 10 edits', 'ms', 200],
    diff: ['A diff of 5,000 lines', 'ms'],
    listed: ['File completion there, first key', 'ms'],
    key: ['File completion, each later key', 'ms'],
  },
};
