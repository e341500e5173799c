import os from 'node:os';
import which from 'which';
import { makeSandbox } from '../test/rig/sandbox';
import changes from './changes.mjs';
import { diff } from './diff.mjs';
import history from './history.mjs';
import basics, { medians } from './measures.mjs';
import { baton, ttyd } from './products.mjs';
import { relayFailover, relayLatency, relayMemory } from './relay.mjs';
import { soak } from './soak.mjs';
import { capBuffers, KBIT, RTT } from './slow-link.mjs';

const RUNS = Number(process.env.BENCH_RUNS ?? 3);

/**
 * A measure is its `run`, and for each figure that this returns a label, a unit and perhaps a goal. It may be Baton's
 * `alone`, need `noServer`, or be so `long` that it runs once and only when named.
 */
const MEASURES = {
  ...basics,
  ...history,
  ...changes,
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
  soak: {
    run: soak,
    alone: true,
    long: true,
    p50: ['Echo under load, p50', 'ms'],
    p99: ['Echo under load, p99', 'ms', 20],
    half: ['Memory under load, half way', 'MB'],
    whole: ['Memory under load, at the end', 'MB'],
  },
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
