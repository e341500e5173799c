import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';

/** Writes a conversation into a sandbox's Claude Code store, `age` milliseconds old, and gives its id. */
export function storeConversation(box, { cwd, prompts, age = 0 }) {
  const sessionId = randomUUID();
  const time = new Date(Date.now() - age);
  let parentUuid = null;
  const line = (type, message) => {
    const record = { type, uuid: randomUUID(), parentUuid, isSidechain: false, sessionId, cwd, timestamp: time };
    parentUuid = record.uuid;
    return `${JSON.stringify({ ...record, message: { role: type, ...message } })}\n`;
  };
  const lines = prompts.flatMap((content) => [
    line('user', { content }),
    line('assistant', {
      id: `msg_${randomUUID()}`,
      content: [{ type: 'text', text: `Answer to ${content}` }],
      stop_reason: 'end_turn',
      usage: { input_tokens: 1, output_tokens: 1 },
    }),
  ]);
  const file = path.join(box.claudeHome, 'projects', cwd.replace(/[^a-z\d]/gi, '-'), `${sessionId}.jsonl`);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, lines.join(''));
  fs.utimesSync(file, time, time);
  return sessionId;
}
