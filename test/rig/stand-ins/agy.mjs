#!/usr/bin/env node
// Stands in for Antigravity's `agy`, which is not on npm. Its transcript, hooks and screens follow public reports of
// the real one. "run COMMAND" asks before it runs that, "hang" works until Esc, "delegate" starts a subagent, "/new"
// leaves the conversation, and anything else is echoed. With `-p PROMPT` it answers once and ends.
import { execSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

const args = process.argv.slice(2);
const flag = (name) => (args.includes(name) ? args[args.indexOf(name) + 1] : undefined);
const store = path.join(os.homedir(), '.gemini/antigravity-cli');
const transcriptPath = (id) => path.join(store, 'brain', id, '.system_generated/logs/transcript.jsonl');
const read = (file) => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '');
const RULE = '─'.repeat(40);

let id = flag('--conversation');
let draft = '';
const MODES = ['default', 'accept-edits', 'plan'];
let mode = flag('--mode') ?? 'default';
const status = () => `    ${mode === 'default' ? '' : `${mode} · `}${flag('--model') ?? 'Gemini'}`;
/** What waits for a key during a turn, or before the first. */
let waiting;

function append(file, record) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.appendFileSync(file, `${JSON.stringify(record)}\n`);
}

function step(source, type, more) {
  const step_index = read(transcriptPath(id)).split('\n').length - 1;
  append(transcriptPath(id), { step_index, source, type, status: 'DONE', ...more });
}

/** A hook that fails, or prints no JSON, ends the program. */
function hook(event, more = {}) {
  const groups = JSON.parse(read(path.join(os.homedir(), '.gemini/config/hooks.json')) || '{}');
  const input = JSON.stringify({ conversationId: id, transcriptPath: transcriptPath(id), ...more }, null, 2);
  for (const { command } of Object.values(groups).flatMap((group) => group[event] ?? [])) {
    JSON.parse(execSync(command, { input, encoding: 'utf8' }));
  }
}

function draw(rows = [RULE, `> ${draft.replaceAll('\n', '\n  ')}`, RULE, `? for shortcuts${status()}`]) {
  if (!flag('-p')) process.stdout.write(`\x1b[H\x1b[2J${rows.join('\n').replaceAll('\n', '\r\n')}`);
}
const drawWorking = () => draw([RULE, '>', RULE, `esc to cancel${status()}`]);
const key = (...keys) => new Promise((resolve) => (waiting = (data) => keys.includes(data) && resolve(data)));

async function run(command) {
  step('MODEL', 'PLANNER_RESPONSE', {
    tool_calls: [{ name: 'run_command', args: { CommandLine: JSON.stringify(command) } }],
  });
  draw([
    `Command\n${RULE}\nRequesting permission for:\n   ${command}\n\nRun this command?\n> 1. Yes, run command`,
    `  2. Yes, and always allow in this conversation for\ncommands that start with '${command.split(' ')[0]}'`,
    '  3. No, cancel\n\n  ↑/↓ Navigate · tab Amend\nesc to cancel',
  ]);
  const denied = (await key('1', '2', '3', '\r')) === '3';
  drawWorking();
  const content = denied ? 'User declined the tool call' : `Command exited with code 0.\n${execSync(command)}`;
  step('MODEL', 'GENERIC', { content, status: denied ? 'ERROR' : 'DONE' });
  return denied ? undefined : 'Tool finished';
}

async function turn(prompt) {
  append(path.join(store, 'history.jsonl'), { display: prompt, workspace: process.cwd(), conversationId: id });
  id ??= randomUUID();
  drawWorking();
  const content = `<USER_REQUEST>\n${prompt}\n</USER_REQUEST>\n<ADDITIONAL_METADATA>\nInjected\n</ADDITIONAL_METADATA>`;
  step('USER_EXPLICIT', 'USER_INPUT', { content });
  hook('PreInvocation');
  if (prompt === 'hang') return void (await key('\x1b'));
  const subagent = prompt === 'delegate' && { conversationId: randomUUID() };
  if (subagent) {
    step('MODEL', 'PLANNER_RESPONSE', { tool_calls: [{ name: 'invoke_subagent', args: {} }] });
    step('MODEL', 'INVOKE_SUBAGENT', { content: JSON.stringify(subagent) });
  }
  const answer = prompt.startsWith('run ') ? await run(prompt.slice(4)) : `You said: ${prompt}`;
  if (answer) step('MODEL', 'PLANNER_RESPONSE', { content: answer });
  hook('Stop', { fullyIdle: !subagent });
  if (subagent) hook('PreInvocation', subagent);
}

async function submit(prompt) {
  draft = '';
  if (prompt === '/new') id = undefined;
  else await turn(prompt);
  waiting = undefined;
  draw();
}

if (args[0] === '--version') console.log('1.2.7');
else if (flag('-p')) await turn(flag('-p'));
else {
  process.stdin.setRawMode(true).setEncoding('utf8');
  process.stdin.on('data', (data) => {
    if (waiting) return waiting(data);
    if (data === '\r') return void submit(draft.trim());
    if (data === '\x1b[Z') mode = MODES[(MODES.indexOf(mode) + 1) % MODES.length];
    else draft = data === '\x15' ? '' : draft + data.replaceAll('\x1b[200~', '').replaceAll('\x1b[201~', '');
    draw();
  });
  if (fs.existsSync('untrusted')) {
    draw([
      'Do you trust the contents of this project?',
      '> Yes, I trust this folder',
      '  ↑/↓ Navigate · enter Confirm',
    ]);
    await key('\r');
    waiting = undefined;
  }
  if (flag('-i')) await submit(flag('-i'));
  draw();
}
