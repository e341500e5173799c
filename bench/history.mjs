// Opening and listing past conversations, on generated Claude Code transcripts.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { when } from '../src/client/when';
import { memory, timed } from './measures.mjs';

const WORDS = 'const return await import value index buffer session render parse error result 日本語'.split(' ');

/** Turns of a prompt, a call, its result and an answer, 2.5 kB a message. Returns the conversation's id. */
function write(box, project, messages) {
  const id = randomUUID();
  const folder = path.join(box.claudeHome, 'projects', `-bench-${project}`);
  const text = (words, seed) =>
    Array.from({ length: words }, (_, at) => WORDS[(seed + at * at) % WORDS.length]).join(' ');
  const [prompt, output, answer] = [text(20, 1), text(1150, 2), text(100, 3)];
  const line = (type, content) =>
    `${JSON.stringify({ type, sessionId: id, uuid: randomUUID(), cwd: `/bench/${project}`, message: { content } })}\n`;
  fs.mkdirSync(folder, { recursive: true });
  const file = fs.openSync(path.join(folder, `${id}.jsonl`), 'w');
  for (let turn = 0; turn < messages / 4; turn++) {
    const call = { type: 'tool_use', id: `call${turn}`, name: 'Bash', input: { command: `make ${turn}` } };
    const result = { type: 'tool_result', tool_use_id: call.id, content: output };
    const said = { type: 'text', text: `${answer} ${turn}` };
    fs.writeSync(
      file,
      line('user', prompt) + line('assistant', [call]) + line('user', [result]) + line('assistant', [said]),
    );
  }
  fs.closeSync(file);
  return id;
}

let made;

async function history({ box, server, defer }) {
  if (!made) {
    made = { small: write(box, 'large', 20_000), large: write(box, 'large', 200_000) };
    for (let count = 0; count < 1998; count++) write(box, count % 40, 40);
  }
  const client = box.connect();
  defer(() => client.close());
  await when(() => client.overview.value);
  const open = (id) => {
    const { state } = client.timeline(id);
    return timed(() => when(() => state.value?.items.length));
  };
  const before = memory(server.pid, 'VmRSS');
  const [small, large] = [await open(made.small), await open(made.large)];
  const MB = memory(server.pid, 'VmHWM') - before;
  const list = await timed(() => client.call('history', {}));
  const search = await timed(() => client.call('history', { text: 'said nowhere' }));
  return { small, large, MB, list, search };
}

export default {
  history: {
    run: history,
    alone: true,
    small: ['Open a 50 MB transcript', 'ms', 100],
    large: ['Open a 500 MB transcript', 'ms', 100],
    MB: ['Extra memory with both open', 'MB', 30],
    list: ['List 2,000 conversations', 'ms', 300],
    search: ['Search their 750 MB', 'ms'],
  },
};
