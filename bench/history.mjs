// Opening and listing past conversations, on generated Claude Code transcripts.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { many, memory, phoneFor, poll, scaled, shows, slowly, timed } from './measures.mjs';

const WORDS = 'const return await import value index buffer session render parse error result 日本語'.split(' ');
export const NEWEST = 'The newest message.';

let seed = 1;
const random = (below) => (seed = (seed * 48_271) % 2_147_483_647) % below;
const word = () => WORDS[random(WORDS.length)] + (random(4) ? '' : random(1000)) + (random(10) ? ' ' : '\n');
const PROSE = Array.from({ length: 100_000 }, word).join('');

function text(length) {
  const from = random(PROSE.length - length);
  return PROSE.slice(from, from + length);
}

/** Turns of a prompt, a call, its result and an answer, 2.5 kB a message. Returns the conversation's id. */
function write(home, cwd, messages) {
  const sessionId = randomUUID();
  const folder = path.join(home, '.claude/projects', cwd.replace(/[^a-z\d]/gi, '-'));
  // HAPI dates prompts by their arrival, and would sort them after answers from the past.
  let [parentUuid, time] = [null, Date.now()];
  const line = (type, content) => {
    const message = { role: type, content };
    const timestamp = new Date((time += 1000)).toISOString();
    return `${JSON.stringify({ parentUuid, isSidechain: false, version: '2.1.0', type, sessionId, cwd, message, timestamp, uuid: (parentUuid = randomUUID()) })}\n`;
  };
  fs.mkdirSync(folder, { recursive: true });
  const file = fs.openSync(path.join(folder, `${sessionId}.jsonl`), 'w');
  for (let left = Math.ceil(messages / 4); left--;) {
    const call = { type: 'tool_use', id: `call${left}`, name: 'Bash', input: { command: `make ${left}` } };
    const result = { type: 'tool_result', tool_use_id: call.id, content: text(7200) };
    const said = { type: 'text', text: `${text(500)}\n\n${left ? '' : NEWEST}` };
    fs.writeSync(
      file,
      line('user', text(120)) + line('assistant', [call]) + line('user', [result]) + line('assistant', [said]),
    );
  }
  fs.closeSync(file);
  return sessionId;
}

const forget = (home) => fs.rmSync(path.join(home, '.claude/projects'), { recursive: true });

async function transcript({ box, product, defer }) {
  const conversation = write(product.home, product.project ?? box.project, scaled(20_000));
  defer(() => forget(product.home));
  const server = await product.start(defer);
  const { route, row } = await server.show(conversation);
  const link = await slowly(server, defer);
  const { kbit } = link;
  // Loading the app is not what is measured.
  link.kbit = Infinity;
  const app = await server.page(link.port);
  const page = await phoneFor(app, defer);
  await page.goto(app.url, { waitUntil: 'commit' });
  await shows(page, app.selector);
  await page.evaluate((to) => {
    window.go = () => (history.pushState(null, '', to), dispatchEvent(new PopStateEvent('popstate')));
  }, route);
  if (row) await page.evaluate('go()').then(() => shows(page, row));
  await poll(async () => link.down === (await sleep(2000).then(() => link.down)));
  link.kbit = kbit;
  // Timed in the page, up to the frame that shows it.
  const ms = await page.evaluate(
    async ([row, newest]) => {
      const start = performance.now();
      if (row) document.querySelector(row).click();
      else window.go();
      while (!document.body.textContent.includes(newest)) {
        if ((await new Promise(requestAnimationFrame)) > start + 30_000) throw new Error('It never showed.');
      }
      return performance.now() - start;
    },
    [row, NEWEST],
  );
  return { ms, MB: memory(server.pid, 'VmRSS') };
}

async function history({ box, server, defer }) {
  for (let count = 0; count < scaled(2000); count++) write(box.home, `/bench/${count % 40}`, 40);
  defer(() => forget(box.home));
  const client = box.connect();
  defer(() => client.close());
  const ask = (query) => timed(() => client.call('history', query));
  const [list, again, search] = [await ask({}), await ask({}), await ask({ text: 'said nowhere' })];
  return { list, again, search, MB: memory(server.pid, 'VmHWM') };
}

export default {
  transcript: {
    run: transcript,
    needs: 'transcripts',
    noServer: true,
    ms: [`${many(50)} MB transcript to its newest message, slow link`, 'ms', 270],
    MB: ['Memory with it open', 'MB', 90],
  },
  history: {
    run: history,
    alone: true,
    list: [`List ${many(2000)} conversations`, 'ms', scaled(300)],
    again: ['List them again', 'ms'],
    search: [`Search their ${many(200)} MB`, 'ms'],
    MB: ['Peak memory for that', 'MB'],
  },
};
