// What runs in the phone's browser.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { makeRepository } from '../test/rig/repository';
import { fling, installed, phone, session, slowDown, tasks } from './browser.mjs';
import { medians, SCALE, timed } from './measures.mjs';
import { KBIT, slowLink } from './slow-link.mjs';

/** Pixels a frame: a fast fling. */
const SPEED = 60;
const FRAMES = 240;

const times = (length, make) => Array.from({ length }, (_, n) => make(n));
const code = (n, verb = 'load') => `export const item${n} = await ${verb}('item ${n}', { retries: ${n} });\n`;
const prose = (n) => `Step ${n} reads the **settings** from \`config.json\`, and tries again if the host is away. `;
const fenced = (lines) => `\`\`\`ts\n${times(lines, code).join('')}\`\`\`\n\n`;

async function linked(run) {
  const link = await slowLink(run.server.port);
  run.defer(link.close);
  return link;
}

async function reopen(run) {
  const ids = [];
  while (ids.length < 5 * SCALE) ids.push(await session(run, 'demo'));
  const first = await phone(run, ids[0]);
  await installed(first);
  await first.waitForFunction(() => Object.keys(localStorage).some((key) => key.includes('/state/')));
  const [context, { origin }] = [first.context(), new URL(first.url())];
  await context.addInitScript(() => {
    window.shown = new Promise((resolve) => {
      const painted = () => resolve(performance.now());
      const look = () => (document.querySelector('.home .list') ? setTimeout(painted) : requestAnimationFrame(look));
      requestAnimationFrame(look);
    });
  });
  // A stopped host still takes connections, and sends nothing that the page could show.
  process.kill(run.server.pid, 'SIGSTOP');
  run.defer(() => process.kill(run.server.pid, 'SIGCONT'));
  await first.close();
  const starts = [];
  while (starts.length < 5) {
    const page = await context.newPage();
    // The new window's own controls load first.
    await sleep(500);
    await slowDown(page);
    await page.goto(origin, { waitUntil: 'commit' });
    const ms = await page.evaluate(() => window.shown);
    starts.push({
      ms,
      browser: await page.evaluate(() => performance.getEntriesByType('navigation')[0].domInteractive),
    });
    await page.close();
  }
  return medians(starts);
}

/** An ACP agent that answers any prompt with `pieces`, 20 ms apart. It runs as a program of its own. */
function talker(pieces) {
  const put = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
  const result = { protocolVersion: 1, sessionId: 'bench', stopReason: 'end_turn' };
  const lines = process.getBuiltinModule('readline').createInterface(process.stdin);
  lines.on('line', async (line) => {
    const { id, method } = JSON.parse(line);
    for (const text of method === 'session/prompt' ? pieces : []) {
      const update = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } };
      put({ method: 'session/update', params: { sessionId: 'bench', update } });
      await new Promise((resolve) => globalThis.setTimeout(resolve, 20));
    }
    put({ id, result });
  });
}

async function stream(run) {
  const part = (n) =>
    `## Part ${n}\n\n${prose(n).repeat(5)}\n\n${times(5, (k) => `- ${prose(k)}\n`).join('')}\n${fenced(n % 10 ? 20 : 200)}`;
  let answer = '';
  for (let n = 1; answer.length < 100_000 * SCALE; n++) answer += part(n);
  const agent = path.join(run.box.bin, 'cursor-agent');
  const pieces = JSON.stringify(`${answer}That is all.`.match(/.{1,400}/gs));
  fs.writeFileSync(agent, `#!${process.execPath}\n(${talker})(${pieces})`, { mode: 0o755 });
  run.defer(() => fs.rmSync(agent));
  const id = await session(run, 'cursor');
  const page = await phone(run, id);
  await installed(page);
  const { longest } = await tasks(page, async () => {
    await run.box.baton('send', id, 'Go on');
    await page.waitForFunction(
      () =>
        !document.querySelector('.working') &&
        document.querySelector('.markdown')?.lastChild?.textContent.endsWith('That is all.'),
      0,
      { polling: 250, timeout: 0 },
    );
  });
  return { longest };
}

async function scroll(run) {
  const count = 10_000 * SCALE;
  const message = (n) =>
    [
      { kind: 'user', text: prose(n) },
      { kind: 'assistant', text: prose(n).repeat(3) },
      { kind: 'tool', text: `make ${n}`, tool: { name: 'Bash', state: 'done', output: code(n) } },
      { kind: 'assistant', text: `${prose(n)}\n\n${fenced(8)}` },
    ][n % 4];
  const id = await session(run, 'demo');
  await run.box.baton('kill', id);
  const lines = times(count, (n) => `${JSON.stringify({ id: `m${n}`, turn: `t${n >> 2}`, ...message(n) })}\n`);
  fs.writeFileSync(path.join(run.box.paths.sessions, id, 'demo.jsonl'), lines.join(''));
  await run.box.baton('resume', id, '--json');
  const page = await phone(run, id);
  await installed(page);
  const log = page.getByRole('log');
  await log.locator('.syntax-string').first().waitFor();
  // Far enough back that rows leave the page as others come.
  await log.evaluate(
    async (element, back) => {
      while (Number(element.querySelector('.entry').dataset.id.slice(1)) > back) {
        element.scrollTop = 0;
        await new Promise(requestAnimationFrame);
      }
    },
    count - 300 * SCALE,
  );
  const { longest, total } = await tasks(page, () => fling(log, -SPEED, FRAMES));
  return { longest, busy: total / FRAMES };
}

async function diff(run) {
  const source = (verb) => times(2500 * SCALE, (n) => (n % 10 ? '' : `// Part ${n}\n`) + code(n, verb)).join('');
  const cwd = fs.mkdtempSync(path.join(run.box.root, 'diff-'));
  const { git, write } = makeRepository(cwd, { 'items.ts': source('load') });
  git('switch', '-c', 'work');
  write({ 'items.ts': source('fetch') });
  const page = await phone(run, await session(run, 'demo', '--cwd', cwd));
  await page.getByRole('tab', { name: 'Changes' }).tap();
  await page.getByRole('button', { name: 'Branch' }).tap();
  const show = await page.getByRole('button', { name: /^Show .* changed lines/ }).elementHandle();
  const pane = await page.locator('.reading').elementHandle();
  let open;
  const opening = await tasks(page, async () => {
    open = await timed(async () => {
      await show.evaluate((button) => button.click());
      await page.waitForFunction(() => document.querySelector('.code-line'));
    });
  });
  const { longest, total } = await tasks(page, () => fling(pane, SPEED, FRAMES));
  return { open, opening: opening.longest, longest, busy: total / FRAMES };
}

async function upload(run) {
  const size = 1e6 * SCALE;
  const file = path.join(run.box.root, 'upload.bin');
  fs.writeFileSync(file, randomBytes(size));
  const page = await phone(run, await session(run, 'demo'), (await linked(run)).port);
  await page.getByRole('button', { name: 'Add', exact: true }).tap();
  const chooser = page.waitForEvent('filechooser');
  await page.getByRole('button', { name: 'Files' }).tap();
  await (await chooser).setFiles(file);
  await page.waitForFunction(() => document.querySelector('progress'));
  const ms = await timed(() => page.waitForFunction(() => !document.querySelector('progress'), 0, { timeout: 0 }));
  if (await page.locator('.failure').count()) throw new Error('The upload failed.');
  return { lost: 100 - (100 * size * 8) / KBIT / ms };
}

async function quiet(run) {
  const link = await linked(run);
  await installed(await phone(run, await session(run, 'demo'), link.port));
  await sleep(5000);
  const before = link.up + link.down;
  await sleep(60_000);
  return { kB: (link.up + link.down - before) / 1000 };
}

export default {
  reopen: {
    run: reopen,
    alone: true,
    runs: 1,
    ms: ['Installed app to its last state', 'ms', 150],
    browser: ['Of that, before its script runs', 'ms'],
  },
  stream: { run: stream, alone: true, longest: ['100 kB answer, longest task', 'ms', 50] },
  scroll: {
    run: scroll,
    alone: true,
    longest: ['10,000 messages, longest task', 'ms', 50],
    busy: ['Work in a frame as they scroll', 'ms', 16],
  },
  diff: {
    run: diff,
    alone: true,
    open: ['Open a 5,000-line diff', 'ms'],
    opening: ['Longest task as it opens', 'ms', 50],
    longest: ['Longest task as it scrolls', 'ms', 50],
    busy: ['Work in a frame as it scrolls', 'ms', 16],
  },
  upload: { run: upload, alone: true, lost: ['Slow link unused by an upload', '%', 20] },
  quiet: { run: quiet, alone: true, long: true, kB: ['Idle phone, in a minute', 'kB', 1] },
};
