// A bash terminal through each product's own protocol, from a Node client.
import { setTimeout as sleep } from 'node:timers/promises';
import { memory, PATIENCE, percentile, scaled, slowly, timed } from './measures.mjs';
import { AtLeast } from './table.mjs';

export const PROMPT = 'READY>';
const FLOOD_PATIENCE = 10_000;

/** A shell at its prompt. `after` does something, and gives the time until `expected` has come back. */
async function shell(server, port, defer) {
  let seen = '';
  let check = () => {};
  const terminal = await server.terminal(port, (text) => {
    seen = seen.slice(-100) + text;
    check();
  });
  defer(() => terminal.close());
  const sees = (expected, within) =>
    new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error(`"${expected}" never came`)), within).unref();
      check = () => seen.includes(expected) && resolve(clearTimeout(timer));
      check();
    });
  await sees(PROMPT, PATIENCE);
  const after = (act, expected, within = PATIENCE) => {
    seen = '';
    return timed(() => Promise.all([sees(expected, within), act()]));
  };
  return { terminal, after, type: (keys, ...wait) => after(() => terminal.send(keys), ...wait) };
}

async function flood({ server, defer }) {
  const { type } = await shell(server, (await slowly(server, defer)).port, defer);
  await type('seq 1 1000000000\r', '\n');
  await sleep(5000);
  const ms = await type('\x03', PROMPT, FLOOD_PATIENCE).catch(() => new AtLeast(FLOOD_PATIENCE));
  return { ms, MB: memory(server.pid, 'VmHWM') };
}

async function echo({ server, defer }) {
  const { type } = await shell(server, server.port, defer);
  await type('cat\r', 'cat');
  await sleep(1000);
  const times = [];
  for (let i = 0; i < 500; i++) {
    const key = String.fromCharCode(97 + (i % 26));
    times.push(await type(key, key));
    await sleep(10);
  }
  return { p50: percentile(times, 0.5), p99: percentile(times, 0.99) };
}

async function reconnect({ server, defer }) {
  const link = await slowly(server, defer);
  const { terminal, after, type } = await shell(server, link.port, defer);
  await type(`seq ${scaled(30_000)}; echo $((6 * 7))nd\r`, '42nd');
  await sleep(500);
  link.drop();
  terminal.leave();
  await sleep(500);
  const before = link.down;
  const ms = await after(() => terminal.rejoin(), '42nd');
  return { kB: (link.down - before) / 1000, ms };
}

export default {
  flood: {
    run: flood,
    ms: ['Ctrl-C under a flood, slow link', 'ms', 250],
    MB: ['Peak memory under a flood', 'MB'],
  },
  echo: { run: echo, runs: 1, runtime: 'pty', p50: ['Echo, p50', 'ms', 0.65], p99: ['Echo, p99', 'ms'] },
  tmux: {
    run: echo,
    runs: 1,
    runtime: 'tmux',
    alone: true,
    p50: ['Echo under tmux, p50', 'ms', 0.9],
    p99: ['Echo under tmux, p99', 'ms'],
  },
  reconnect: {
    run: reconnect,
    needs: 'resumes',
    runs: 1,
    kB: ['Reconnect with nothing missed', 'kB', 8],
    ms: ['Reconnect, slow link', 'ms', 700],
  },
};
