import os from 'node:os';
import which from 'which';
import { makeSandbox } from '../test/rig/sandbox';
import { changes } from './changes.mjs';
import { diff } from './diff.mjs';
import { history } from './history.mjs';
import { activation, cli, echo, flood, idle, load, medians } from './measures.mjs';
import { baton, ttyd } from './products.mjs';
import { relayFailover, relayLatency, relayMemory } from './relay.mjs';
import { soak } from './soak.mjs';
import { capBuffers, KBIT, RTT } from './slow-link.mjs';

const RUNS = Number(process.env.BENCH_RUNS ?? 3);

/** Each figure has a label, a unit, and perhaps a goal. */
const MEASURES = {
  load: { run: load, kB: ['Phone cold load', 'kB', 60], ms: ['Phone cold load, slow link', 'ms'] },
  flood: { run: flood, ms: ['Ctrl-C under a flood, slow link', 'ms', 250], MB: ['Peak memory under a flood', 'MB'] },
  echo: { run: echo, p50: ['Keystroke echo, p50', 'ms', 1], p99: ['Keystroke echo, p99', 'ms'] },
  idle: { run: idle, MB: ['Idle memory', 'MB', 58], started: ['Start to ready', 'ms'] },
  cli: {
    run: cli,
    alone: true,
    list: ['CLI call, beyond bare Node', 'ms', 40],
    hook: ['Hook, beyond bare Node', 'ms', 40],
  },
  history: {
    run: history,
    alone: true,
    small: ['Open a 50 MB transcript', 'ms', 100],
    large: ['Open a 500 MB transcript', 'ms', 100],
    MB: ['Extra memory with both open', 'MB', 30],
    list: ['List 2,000 conversations', 'ms', 300],
    search: ['Search their 750 MB', 'ms'],
  },
  diff: {
    run: diff,
    alone: true,
    open: ['Open a 5,000-line diff', 'ms'],
    busy: ['Work in a frame as it scrolls', 'ms', 16],
    p50: ['A frame as it scrolls, p50', 'ms'],
    p99: ['A frame as it scrolls, p99', 'ms'],
  },
  relay: {
    run: relayLatency,
    alone: true,
    noServer: true,
    relayed: ['Echo through a relay, p50', 'ms'],
    added: ['Of that, added by the relay', 'ms', 1],
  },
  failover: { run: relayFailover, alone: true, noServer: true, ms: ['Current after a node is killed', 'ms', 5000] },
  machines: {
    run: relayMemory,
    alone: true,
    noServer: true,
    long: true,
    idle: ['Relay with no machine', 'MB'],
    nats: ['nats-server, 1,000 machines', 'MB'],
    caddy: ['Caddy, 1,000 machines', 'MB'],
  },
  changes: {
    run: changes,
    alone: true,
    first: ['First snapshot of 50,000 files', 'ms'],
    later: ['Each later one, with 10 edits', 'ms', 200],
    diff: ['A diff of 5,000 lines', 'ms'],
  },
  soak: {
    run: soak,
    alone: true,
    long: true,
    p50: ['Echo under load, p50', 'ms'],
    p99: ['Echo under load, p99', 'ms', 20],
    half: ['Memory under load, half way', 'MB'],
    whole: ['Memory under load, at the end', 'MB'],
  },
  activation: { run: activation, alone: true, noServer: true, ms: ['Activation in VS Code', 'ms', 30] },
};

const chosen =
  process.argv.length > 2 ? process.argv.slice(2) : Object.keys(MEASURES).filter((name) => !MEASURES[name].long);
if (!chosen.every((name) => Object.hasOwn(MEASURES, name)) || !(RUNS >= 1)) {
  console.error(`The measures are ${Object.keys(MEASURES).join(', ')}. BENCH_RUNS is a number from 1.`);
  process.exit(2);
}

capBuffers();
const box = await makeSandbox({ agents: false });
const peerPath = which.sync('ttyd', { nothrow: true });

/** The medians of `RUNS` runs, each with a server of its own. */
async function measure({ run, noServer, long }, product) {
  const runs = [];
  while (runs.length < (long ? 1 : RUNS)) {
    const cleanups = [];
    try {
      const start = performance.now();
      const server = noServer ? undefined : await product.start();
      if (server) cleanups.push(server.stop);
      runs.push(await run({ box, server, started: performance.now() - start, defer: (step) => cleanups.push(step) }));
    } finally {
      while (cleanups.length) await cleanups.pop()();
    }
  }
  return medians(runs);
}

const round = (value) => value.toFixed(value < 10 ? 2 : value < 100 ? 1 : 0);
const row = ([label, ...cells]) =>
  console.log((label.padEnd(32) + cells.map((c) => c.padStart(13)).join('')).trimEnd());

console.log(`${os.availableParallelism()} cores of ${os.cpus()[0].model}, Node ${process.versions.node}.`);
console.log(`Medians of ${RUNS} runs. The slow link has ${KBIT / 1000} Mbit/s and a round trip of ${RTT} ms.`);
console.log(peerPath ? '' : 'Put ttyd on PATH to compare with it.\n');
row(['', 'Baton', 'goal', '', ...(peerPath ? ['ttyd', 'Baton / ttyd'] : [])]);
try {
  // The first start ever copies the code and makes the keys.
  await (await baton(box).start()).stop();
  for (const name of chosen) {
    const spec = MEASURES[name];
    try {
      const ours = await measure(spec, baton(box));
      const theirs = peerPath && !spec.alone && (await measure(spec, ttyd(box, peerPath)));
      for (const [key, value] of Object.entries(ours)) {
        const [label, unit, goal] = spec[key];
        const verdict = goal ? [`${goal} ${unit}`, value <= goal ? 'met' : 'MISSED'] : ['', ''];
        const peer = theirs ? [`${round(theirs[key])} ${unit}`, round(value / theirs[key])] : [];
        row([label, `${round(value)} ${unit}`, ...verdict, ...peer]);
      }
    } catch (error) {
      console.error(`Could not measure ${name}: ${error.message}`);
      process.exitCode = 1;
    }
  }
} finally {
  await box.close();
}
