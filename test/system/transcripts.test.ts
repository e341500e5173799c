import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { makeSandbox } from '../rig/sandbox';

const data = process.env.BATON_TEST_DATA;
const ESCAPES = { '\n': '\\n', '\t': '\\t', '\\': '\\\\' };

function readIndex() {
  const lines = fs.readFileSync(path.join(data, 'transcripts/index.tsv'), 'utf8').trimEnd().split('\n');
  const [header, ...rows] = lines.map((line) => line.split('\t'));
  return rows.map((cells) => Object.fromEntries(header.map((name, at) => [name, cells[at]])));
}

describe.skipIf(!data)('recorded transcripts (needs BATON_TEST_DATA)', () => {
  let box;
  beforeAll(async () => void (box = await makeSandbox({ agents: false })));
  afterAll(() => box.close());

  // OpenCode's is an export of its database, and no file that the agent writes.
  const rows = data ? readIndex().filter(({ file }) => !file.startsWith('opencode/')) : [{ file: 'each' }];

  test.each(rows)('$file gives the counts in the index', async (row) => {
    const shown = await box.baton('show', '--file', path.join(data, 'transcripts', row.file), '--all', '--json');
    const own = shown.items.filter(({ parent }) => !parent);
    const count = (items, wanted) => String(items.filter(({ kind }) => kind === wanted).length);
    // Claude Code stores an API error as a message of the assistant's, and the index counts it as one.
    const last = own.findLast(({ kind, error }) => kind === 'assistant' || (error && row.file.startsWith('claude')));
    expect(row).toMatchObject({
      prompts: count(own, 'user'),
      tool_calls: count(own, 'tool'),
      subagent_tool_calls: count(
        shown.items.filter(({ parent }) => parent),
        'tool',
      ),
      local_commands: String(own.filter(({ kind, text }) => kind === 'notice' && /^[/!]\S/.test(text)).length),
      last_assistant_40: [...(last?.text.trim() ?? '')]
        .slice(0, 40)
        .map((char) => ESCAPES[char] ?? char)
        .join(''),
    });
    expect(shown.items.filter(({ id }) => id.startsWith('damaged'))).toEqual([]);
  });
});
