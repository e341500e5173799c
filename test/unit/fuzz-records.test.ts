// Every reader of an agent's records, against changed records and random ones.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { replayed } from '../../src/agents/acp/replay';
import { Wire } from '../../src/agents/acp/wire';
import { transcriptOf } from '../../src/agents/antigravity/store';
import { ClaudeHistory } from '../../src/agents/claude/history';
import { Rollout } from '../../src/agents/codex/rollout';
import { readItemLog } from '../../src/agents/item-log';
import { Mirror } from '../../src/agents/opencode/mirror';
import { readPage } from '../../src/agents/opencode/page';
import { changed, SEEDED } from '../rig/fuzz';

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'baton-fuzz-'));
afterAll(() => fs.rmSync(folder, { recursive: true }));

const jsonLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');

const fromFile = (open) => (records) => {
  const file = path.join(folder, 'transcript.jsonl');
  fs.writeFileSync(file, jsonLines(records));
  const history = open(file);
  const pages = [history.page()];
  while (pages[0].older) pages.unshift(history.page(pages[0].items[0].cursor));
  return pages.flatMap(({ items }) => items);
};

/** The ids and the time are columns of the database. The rest is JSON, and may be anything. */
async function fromOpenCode(parts) {
  const messages = parts.map((part, created) => ({
    info: { id: `m${created}`, sessionID: 's', role: part?._role, time: { created, completed: 1 } },
    parts: [{ type: 'damaged', ...part, id: `p${created}`, messageID: `m${created}` }],
  }));
  const page = await readPage(async (session) => (session === 's' ? messages : []), 's');
  return new Mirror('s', page.messages).items;
}

async function fromAcp(sent) {
  const [input, output, updates] = [new PassThrough(), new PassThrough(), []];
  const done = new Promise((vendor) => {
    const update = (notification) => updates.push(notification.update);
    return new Wire({ input, output }, {}, { update, vendor: (method) => void (method === '_end' && vendor()) });
  });
  const messages = sent.map((update) => ({ method: 'session/update', params: { sessionId: 's', update } }));
  output.write(jsonLines([...messages, { method: '_end' }].map((each) => ({ jsonrpc: '2.0', ...each }))));
  await done;
  await new Promise(setImmediate);
  output.end();
  return replayed(updates, '/p', {});
}

const claude = (type, uuid, ...content) => ({ type, uuid, message: { id: uuid, content } });
const codex = (item) => ({ type: 'event_msg', payload: { type: 'item_completed', turn_id: 't', item } });
const text = (text) => ({ type: 'text', text });

/** `said` makes a prompt's record. `samples` stand in the middle of a conversation. */
const READERS = {
  'claude-code': {
    read: fromFile((file) => new ClaudeHistory(file)),
    said: (words) => claude('user', words, text(words)),
    samples: [
      claude('assistant', 'a', text('Hello'), { type: 'thinking', thinking: 'Hm' }),
      claude('assistant', 'b', { type: 'tool_use', id: 'c', name: 'Bash', input: { command: 'ls' } }),
      claude('user', 'd', { type: 'tool_result', tool_use_id: 'c', content: [text('a.txt')] }),
      claude('user', 'e', { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AA' } }),
    ],
  },
  codex: {
    read: fromFile((file) => new Rollout(file)),
    said: (words) => codex({ type: 'UserMessage', id: words, content: [text(words)] }),
    samples: [
      codex({ type: 'AgentMessage', id: 'a', content: [text('Hello')] }),
      { type: 'response_item', payload: { type: 'function_call', call_id: 'c', name: 'shell', arguments: '{}' } },
      { type: 'response_item', payload: { type: 'function_call_output', call_id: 'c', output: 'a.txt' } },
    ],
  },
  antigravity: {
    read: fromFile(transcriptOf),
    said: (words) => ({
      step_index: words === 'first' ? 0 : 9999,
      source: 'USER_EXPLICIT',
      type: 'USER_INPUT',
      content: `<USER_REQUEST>\n${words}\n</USER_REQUEST>`,
    }),
    samples: [
      { step_index: 1, source: 'MODEL', type: 'PLANNER_RESPONSE', content: 'Hello', thinking: 'Hm' },
      { step_index: 2, source: 'MODEL', type: 'PLANNER_RESPONSE', tool_calls: [{ name: 'run_command', args: {} }] },
      { step_index: 3, source: 'MODEL', type: 'GENERIC', status: 'DONE', content: 'a.txt' },
    ],
  },
  opencode: {
    read: fromOpenCode,
    said: (words) => ({ _role: 'user', ...text(words) }),
    samples: [
      { _role: 'user', ...text('/review'), metadata: { typed: '/review' } },
      { _role: 'user', type: 'file', mime: 'image/png', url: 'data:image/png;base64,AA' },
      { type: 'tool', tool: 'task', state: { status: 'completed', output: 'a', metadata: { sessionId: 'c' } } },
    ],
  },
  acp: {
    read: fromAcp,
    said: (words) => ({ sessionUpdate: 'user_message_chunk', content: text(words) }),
    samples: [
      { sessionUpdate: 'agent_message_chunk', messageId: 'm', content: text('Hello') },
      { sessionUpdate: 'tool_call', toolCallId: 'c', title: 'ls', kind: 'execute', rawInput: { command: 'ls' } },
      {
        sessionUpdate: 'tool_call_update',
        toolCallId: 'c',
        status: 'completed',
        rawOutput: { output: 'a.txt' },
        locations: [{ path: '/p/a' }],
        content: [
          { type: 'content', content: text('a.txt') },
          { type: 'diff', path: '/p/a', oldText: 'a', newText: 'b' },
        ],
      },
    ],
  },
  "Baton's item log": {
    read: fromFile(readItemLog),
    said: (words) => ({ id: words, kind: 'user', text: words, turn: 't' }),
    samples: [
      { id: 'a', kind: 'tool', text: 'Edit', turn: 't', tool: { name: 'Edit', diff: { path: 'a', patch: '+b' } } },
    ],
  },
};

/** Changes some of up to six records in a row, and reads them between two prompts. */
async function fuzz({ read, said }, records, numRuns) {
  const stretch = fc.nat(records.length - 1).chain((at) => fc.tuple(...records.slice(at, at + 6).map(changed)));
  const property = fc.asyncProperty(stretch, async (middle) => {
    const items = await read([said('first'), ...middle, said('last')]);
    expect(items.map((item) => item.text)).toEqual(expect.arrayContaining(['first', 'last']));
    // Anything but text would break the page that shows it.
    const shown = items.flatMap(({ id, text, tool, images = [] }) => [
      id,
      text,
      ...(tool ? [tool.name, tool.input ?? '', tool.output ?? ''] : []),
      ...(tool?.diff ? [tool.diff.path, tool.diff.patch] : []),
      ...images.map(({ mime }) => mime),
    ]);
    expect(shown.filter((value) => typeof value !== 'string')).toEqual([]);
  });
  await fc.assert(property, { ...SEEDED, numRuns });
}

describe('the rest of a conversation shows', () => {
  test.for(Object.keys(READERS))('around changed and random records of %s', async (name, { onTestFinished }) => {
    // The ACP library reports each update that it turns down.
    const quiet = vi.spyOn(console, 'error').mockImplementation(() => {});
    onTestFinished(() => quiet.mockRestore());
    await fuzz(READERS[name], READERS[name].samples, 300);
  });

  test.for(['claude-code', 'codex', 'antigravity', 'opencode'])('around changed recordings of %s', (name, { skip }) => {
    skip(!process.env.BATON_TEST_DATA, 'BATON_TEST_DATA names no folder with recorded transcripts');
    const from = path.join(process.env.BATON_TEST_DATA, 'transcripts', name);
    const lines = fs.readdirSync(from).flatMap((file) => fs.readFileSync(path.join(from, file), 'utf8').match(/.+/g));
    const records = lines.filter((line) => line.length < 20_000).map((line) => JSON.parse(line));
    // The first prompt has step 0, which a recording's own would replace.
    return fuzz(
      READERS[name],
      records.filter((record) => record.step_index !== 0),
      300,
    );
  });
});
