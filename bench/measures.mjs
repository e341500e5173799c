// Each measure makes one run, and returns its figures.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { launchBrowser, openPhone } from '../test/rig/browser';
import { CLI } from '../test/rig/sandbox';
import { startVSCode } from '../test/rig/vscode';
import { slowLink } from './slow-link.mjs';

const PROMPT = 'READY>';
const PATIENCE = 60_000;

export const percentile = (values, p) => values.toSorted((a, b) => a - b)[Math.ceil(values.length * p) - 1];

export async function poll(check, every = 2) {
  for (const end = Date.now() + PATIENCE; !(await check()); await sleep(every)) {
    if (Date.now() > end) throw new Error(`Never true: ${check}`);
  }
}

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export const memory = (pid, field) =>
  (Number(new RegExp(`${field}:\\s+(\\d+)`).exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) * 1024) / 1e6;

/** A shell at its prompt. `type` resolves once `expected` has come back. */
async function shell(server, port, defer) {
  let seen = '';
  let check = () => {};
  const terminal = await server.terminal(port, (text) => {
    seen = seen.slice(-100) + text;
    check();
  });
  defer(terminal.close);
  const sees = (expected) =>
    new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error(`"${expected}" never came`)), PATIENCE);
      check = () => seen.includes(expected) && resolve(clearTimeout(timer));
      check();
    });
  await sees(PROMPT);
  return function type(keys, expected) {
    seen = '';
    const answer = sees(expected);
    terminal.send(keys);
    return answer;
  };
}

async function slowly(server, defer) {
  const link = await slowLink(server.port);
  defer(link.close);
  return link;
}

export async function load({ server, defer }) {
  const link = await slowly(server, defer);
  const { url, selector } = await server.page(link.port);
  const browser = await launchBrowser();
  defer(() => browser.close());
  const page = await openPhone(browser);
  const ms = await timed(async () => {
    await page.goto(url, { waitUntil: 'commit' });
    // Playwright's own waiting backs off to half a second.
    await poll(() => page.locator(selector).first().isVisible(), 20);
  });
  return { kB: link.down / 1000, ms };
}

export async function flood({ server, defer }) {
  const type = await shell(server, (await slowly(server, defer)).port, defer);
  await type('seq 1 1000000000\r', '\n');
  await sleep(5000);
  return { ms: await timed(() => type('\x03', PROMPT)), MB: memory(server.pid, 'VmHWM') };
}

export async function echo({ server, defer }) {
  const type = await shell(server, server.port, defer);
  await type('cat\r', 'cat');
  await sleep(1000);
  const times = [];
  for (let i = 0; i < 500; i++) {
    const key = String.fromCharCode(97 + (i % 26));
    times.push(await timed(() => type(key, key)));
    await sleep(10);
  }
  return { p50: percentile(times, 0.5), p99: percentile(times, 0.99) };
}

export async function idle({ server, started }) {
  await sleep(5000);
  return { MB: memory(server.pid, 'VmRSS'), started };
}

/** What a call costs beyond a Node that does nothing. The three take turns, so that a busy moment slows them alike. */
export async function cli({ box }) {
  const time = (args, env) =>
    timed(() => {
      const { status } = spawnSync(process.execPath, args, { env: { ...box.env, ...env }, input: '{}' });
      if (status !== 0) throw new Error(`${args.join(' ')} ended with ${status}`);
    });
  const runs = [];
  for (let i = 0; i < 15; i++) {
    const node = await time(['-e', '']);
    const list = await time([CLI, 'list', '--json']);
    runs.push({ list: list - node, hook: (await time([CLI, 'hook'], { BATON_TOKEN: 'of no session' })) - node });
  }
  return medians(runs);
}

export async function activation({ box, defer }) {
  const vscode = await startVSCode({ env: box.desktopEnv });
  defer(vscode.stop);
  await vscode.open(box.project);
  await poll(() => vscode.activationTimes().length, 500);
  const [ms] = vscode.activationTimes();
  if ((await box.baton('status', '--json')).running) throw new Error('Activation started a host.');
  return { ms };
}

export function medians(runs) {
  const median = (key) =>
    percentile(
      runs.map((run) => run[key]),
      0.5,
    );
  return Object.fromEntries(Object.keys(runs[0]).map((key) => [key, median(key)]));
}

export default {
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
  activation: { run: activation, alone: true, noServer: true, ms: ['Activation in VS Code', 'ms', 30] },
};
