import { text as readAll } from 'node:stream/consumers';
import type { Answer } from '../protocol/commands';
import { Problem } from '../protocol/errors';
import { randomId } from '../protocol/ids';
import type { Question, Request } from '../protocol/overview';
import { oneLine } from '../protocol/text';
import { connect } from './connection';
import { type Format, Misuse, print } from './output';

export async function answer(key: string, id: string, words: string[], options: Format & { message?: string }) {
  const input = [...words, options.message].includes('-') ? (await readAll(process.stdin)).trim() : '';
  const given = (word: string) => (word === '-' ? input : word);
  const host = await connect();
  const session = await host.session(key);
  const request = session.requests.find((open) => open.id === id);
  if (!request) {
    const cause = `${session.name} has no open request "${oneLine(id)}". It may have been answered elsewhere.`;
    throw new Problem(`${cause} See \`baton show ${session.id}\`.`);
  }
  if (request.kind === 'dialog' || request.state === 'terminal') {
    throw new Problem(`Only the agent's terminal can answer this. Run \`baton attach ${session.id}\`.`);
  }
  const choice = choose(request, words.map(given));
  const message = options.message && given(options.message);
  if (message && choice.option !== 'deny') throw new Misuse('--message gives the reason for `deny`.');
  const result = await host.call('answer', { id: randomId(), session: session.id, request: id, ...choice, message });
  if (result === 'too-late') throw new Problem('Too late: the request was answered elsewhere, or withdrawn.');
  print(options, { id, result }, () => 'Answered.');
}

function choose({ options, questions = [] }: Request, words: string[]): Answer {
  const word = words.length === 1 ? words[0] : undefined;
  if (!questions.length || word === 'deny') {
    const option = options.find(({ id }) => id === word);
    if (option) return { option: option.id };
    throw new Misuse(`Answer with one of: ${options.map(({ id }) => id).join(', ')}.`);
  }
  if (word === 'allow' || words.length !== questions.length || words.some((text) => !text.trim())) {
    const list = questions.map(({ text, choices }) => `\n  ${text} (${choices.map(({ label }) => label).join(', ')})`);
    throw new Misuse(`Give deny, or one answer for each question, as a label or in your own words:${list.join('')}`);
  }
  return { option: 'allow', answers: questions.map((question, index) => labels(question, words[index] ?? '')) };
}

/** A choice's label, or several with commas where the question allows it. Anything else is free text. */
function labels({ choices, multiple }: Question, text: string): string[] {
  const labelOf = (part: string) =>
    choices.find(({ label }) => label.toLowerCase() === part.trim().toLowerCase())?.label;
  const found = (multiple && !labelOf(text) ? text.split(',') : [text]).map(labelOf);
  return found.every((label) => label !== undefined) ? found : [text];
}
