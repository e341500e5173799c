// Starting sessions, leaving them idle, and a request's way to the phone and back.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { randomId } from '../src/protocol/ids';
import { many, medians, memory, percentile, phoneFor, poll, scaled, shows, timed, worked } from './measures.mjs';
import { PROMPT } from './terminal.mjs';

/** An ACP agent that asks a moment after each prompt, and notes when it asked and when the answer came. */
const ASKER = `
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const now = () => performance.timeOrigin + performance.now();
const options = [{ optionId: 'yes', name: 'Allow', kind: 'allow_once' }];
let turn;
require('readline').createInterface(process.stdin).on('line', async (line) => {
  const { id, method } = JSON.parse(line);
  if (method === 'session/prompt') {
    await require('timers/promises').setTimeout(1000);
    turn = { id, asked: now() };
    send({ id, method: 'session/request_permission', params: { sessionId: 'one', options, toolCall: { toolCallId: 'call' + id, title: 'Build' } } });
  } else if (method) send({ id, result: { protocolVersion: 1, sessionId: 'one' } });
  else {
    require('fs').writeFileSync(process.argv[1], JSON.stringify({ ...turn, answered: now() }));
    send({ id, result: { stopReason: 'end_turn' } });
  }
});`;

/** A desk, and what starts a session as the editor does. */
async function desk(box, defer) {
  const client = box.connect();
  defer(() => client.close());
  await client.call('addProject', { path: box.project });
  async function start(agent) {
    const { id } = await client.call('start', { id: randomId(), agent, cwd: box.project });
    defer(() => client.call('remove', { session: id }));
    return id;
  }
  return { client, start };
}

async function sessions({ box, server, defer }) {
  const { client, start } = await desk(box, defer);
  const prompted = (id) =>
    new Promise((resolve) => {
      const write = (text, parsed) => (parsed(), text.includes(PROMPT) && resolve(view.close()));
      const view = client.terminal(id, { resize() {}, write });
    });
  const times = [];
  while (times.length < scaled(10)) {
    const bash = await timed(() => spawnSync('bash', ['-ic', ''], { env: box.env, detached: true }));
    times.push((await timed(() => start('shell').then(prompted))) - bash);
  }
  // V8 tidies up once, about 8 s after the last work.
  await sleep(12_000);
  const before = worked(server.pid);
  const ms = await timed(() => sleep(10_000));
  const cpu = ((worked(server.pid) - before) / ms) * 100;
  return { first: times[0], later: percentile(times.slice(1), 0.5), MB: memory(server.pid, 'VmRSS'), cpu };
}

async function request({ box, defer }) {
  const { client, start } = await desk(box, defer);
  const note = path.join(box.root, 'asked.json');
  const value = { kind: 'acp', label: 'Asker', command: process.execPath, args: ['-e', ASKER, note] };
  await client.call('config', { key: 'agents.asker', value });
  defer(() => client.call('config', { key: 'agents.asker', value: null }));
  const session = await start('asker');
  const page = await phoneFor({}, defer);
  await page.goto((await client.call('pair', { session })).url);
  await shows(page, 'text=No messages yet');
  await page.evaluate(() => {
    const now = () => performance.timeOrigin + performance.now();
    const look = () => document.querySelector('.card:not(.closed)') && (window.shown ??= now());
    new MutationObserver(look).observe(document.body, { childList: true, attributes: true, subtree: true });
    addEventListener('click', () => (window.tapped = now()), true);
  });
  const runs = [];
  while (runs.length < 5) {
    fs.writeFileSync(note, '');
    await page.evaluate(() => delete window.shown);
    await client.post('prompt', { session, text: 'Build it' });
    await page.waitForFunction(() => window.shown, undefined, { polling: 200 });
    // As long as a person takes, which the card insists on.
    await sleep(700);
    await page.getByRole('button', { name: 'Allow' }).tap();
    await poll(() => fs.statSync(note).size, 50);
    const { asked, answered } = JSON.parse(fs.readFileSync(note, 'utf8'));
    const { shown, tapped } = await page.evaluate(() => ({ shown: window.shown, tapped: window.tapped }));
    runs.push({ card: shown - asked, tap: answered - tapped });
    await page.locator('.card:not(.closed)').waitFor({ state: 'detached' });
  }
  return medians(runs);
}

export default {
  sessions: {
    run: sessions,
    alone: true,
    first: ["A host's first session, beyond the agent's own start", 'ms', 150],
    later: ['Each later session', 'ms', 150],
    MB: [`Memory with ${many(10)} idle sessions`, 'MB', scaled(90)],
    cpu: ['Their share of a core', '%', 0.2],
  },
  request: {
    run: request,
    alone: true,
    runs: 1,
    card: ["An agent's request to its card on the phone", 'ms', 20],
    tap: ['The tap to the agent', 'ms', 20],
  },
};
