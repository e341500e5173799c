import os from 'node:os';
import { makeSandbox } from '../test/rig/sandbox';
import changes from './changes.mjs';
import history from './history.mjs';
import basics, { medians, SCALE } from './measures.mjs';
import { baton } from './products.mjs';
import { peersIn } from './peers.mjs';
import phone from './phone.mjs';
import { relayFailover, relayLatency, relayMemory } from './relay.mjs';
import sessions from './sessions.mjs';
import { soak } from './soak.mjs';
import { capBuffers, KBIT, RTT } from './slow-link.mjs';
import { table } from './table.mjs';
import terminal from './terminal.mjs';

const RUNS = Number(process.env.BENCH_RUNS ?? 3);
/** A measure that has taken this long is not repeated. */
const ENOUGH = 15_000;

/**
 * A measure is its `run`, and for each figure that this returns a label, a unit and perhaps a goal. It may be Baton's
 * `alone`, need `noServer`, have its own number of `runs`, or be so `long` that it runs once and only when named.
 * A peer is left out if it lacks what the measure `needs`, and Baton runs it in the `runtime` that it names.
 */
const MEASURES = {
  ...basics,
  ...terminal,
  ...sessions,
  ...history,
  ...changes,
  ...phone,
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
if (!chosen.every((name) => Object.hasOwn(MEASURES, name)) || !(RUNS >= 1 && SCALE > 0)) {
  console.error(
    `The measures are ${Object.keys(MEASURES).join(', ')}. BENCH_RUNS and BENCH_SCALE are positive numbers.`,
  );
  process.exit(2);
}

// A peer that breaks a connection must not cost the table.
process.on('uncaughtException', (error) => {
  console.error(error);
  process.exitCode = 1;
});
capBuffers();
const box = await makeSandbox({ agents: false });

/** The medians of several runs, each with a server of its own. */
async function measure({ run, noServer, long, runtime, runs: count = long ? 1 : RUNS }, product) {
  const runs = [];
  for (const end = Date.now() + ENOUGH; runs.length < count && Date.now() < end;) {
    const cleanups = [];
    const defer = (step) => cleanups.push(step);
    try {
      const start = performance.now();
      const server = noServer ? undefined : await product.start(defer, runtime);
      runs.push(await run({ box, product, server, started: performance.now() - start, defer }));
    } finally {
      while (cleanups.length) await cleanups.pop()();
    }
  }
  return medians(runs);
}

try {
  const products = [await baton(box), ...peersIn(box)];
  // A first start ever makes keys and databases.
  for (const peer of products.slice(1)) await measure({ run: () => ({}), runs: 1 }, peer).catch(() => {});
  const results = [];
  for (const name of chosen) {
    const spec = MEASURES[name];
    const figures = [];
    const takesPart = (product, index) => !index || (!spec.alone && (!spec.needs || product[spec.needs]));
    for (const [index, product] of products.entries()) {
      if (!takesPart(product, index)) continue;
      const start = Date.now();
      try {
        figures[index] = await measure(spec, product);
        console.error(`Measured ${name} of ${product.name} in ${Math.round((Date.now() - start) / 1000)} s.`);
      } catch (error) {
        console.error(`Could not measure ${name} of ${product.name}: ${error.message}`);
        process.exitCode = 1;
      }
    }
    results.push({ spec, figures });
  }
  const machine = `${os.availableParallelism()} cores of ${os.cpus()[0].model}, with Node ${process.versions.node}`;
  console.log(`\nOn ${machine}. The slow link has ${KBIT / 1000} Mbit/s and a round trip of ${RTT} ms.\n`);
  console.log(table(products, results));
} finally {
  await box.close();
}
