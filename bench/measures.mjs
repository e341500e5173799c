// Each measure makes one run, and returns its figures.
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { launchBrowser, openPhone } from '../test/rig/browser';
import { CLI } from '../test/rig/sandbox';
import { startVSCode } from '../test/rig/vscode';
import { slowLink } from './slow-link.mjs';

export const PATIENCE = 60_000;

/** Multiplies the size of each input. */
export const SCALE = Number(process.env.BENCH_SCALE ?? 1);
export const scaled = (count) => Math.round(count * SCALE);
/** `scaled`, for a label. */
export const many = (count) => scaled(count).toLocaleString('en');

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

/** The processor time of all of a process's threads, in milliseconds. */
export const worked = (pid) =>
  fs
    .readdirSync(`/proc/${pid}/task`)
    .reduce(
      (sum, task) => sum + Number.parseInt(fs.readFileSync(`/proc/${pid}/task/${task}/schedstat`, 'utf8')) / 1e6,
      0,
    );

export async function slowly(server, defer) {
  const link = await slowLink(server.port);
  defer(link.close);
  return link;
}

/** A new phone, with the login that a product keeps in its storage. */
export async function phoneFor({ storage = {} }, defer) {
  const browser = await launchBrowser();
  defer(() => browser.close());
  const page = await openPhone(browser);
  await page.addInitScript((items) => Object.assign(localStorage, items), storage);
  return page;
}

// Playwright's own waiting backs off to half a second.
export const shows = (page, selector) => poll(() => page.locator(selector).first().isVisible(), 20);

export async function load({ server, defer }) {
  const link = await slowly(server, defer);
  const app = await server.page(link.port);
  const page = await phoneFor(app, defer);
  const ms = await timed(() => page.goto(app.url, { waitUntil: 'commit' }).then(() => shows(page, app.selector)));
  return { kB: link.down / 1000, ms };
}

async function idle({ server }) {
  await sleep(5000);
  return { MB: memory(server.pid, 'VmRSS') };
}

/** On disk, without Node. */
async function size({ product }) {
  const bytes = execFileSync('du', ['-sbL', await product.files()], { encoding: 'utf8' });
  return { MB: Number.parseInt(bytes) / 1e6 };
}

/** What a call costs beyond a Node that does nothing. The three take turns, so that a busy moment slows them alike. */
async function cli({ box }) {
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

async function activation({ box, defer }) {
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
  start: { run: ({ started }) => ({ started }), runs: 7, started: ['Start to the first page served', 'ms', 90] },
  idle: { run: idle, runs: 1, MB: ['Idle memory', 'MB', 58] },
  size: { run: size, runs: 1, noServer: true, MB: ['Installed size', 'MB', 3] },
  cli: {
    run: cli,
    alone: true,
    list: ['CLI call, beyond bare Node', 'ms', 40],
    hook: ['Hook, beyond bare Node', 'ms', 40],
  },
  activation: { run: activation, alone: true, noServer: true, ms: ['Activation in VS Code', 'ms', 30] },
};
