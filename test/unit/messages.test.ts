import fc from 'fast-check';
import { expect, test } from 'vitest';
import { asMessage, envelope, titleOf } from '../../src/protocol/envelope';
import { oneLine } from '../../src/protocol/text';
import { contactOf } from '../../src/sessions/contacts';

const item = (text, id = 'i') => ({ id, kind: 'user', text, turn: 't', cursor: '0' });

test('no name or text makes a message pass for the user or for another sender', () => {
  const piece = fc.constantFrom('"', '\\', ']', '[', ' ', '/', '!', 'é', '日', 'x', envelope('other', 'y'));
  const text = fc.array(piece, { minLength: 1 }).map((pieces) => `${pieces.join('')}.`);
  const holds = (name, said) => {
    const message = asMessage(item(envelope(oneLine(name), said)));
    expect(message).toMatchObject({ kind: 'message', by: oneLine(name), text: said.trimStart() });
  };
  fc.assert(fc.property(text, text, holds), { seed: 1 });
  expect(titleOf(oneLine(envelope('api', 'Hello'), 80))).toBe('Message from api');
});

test.each([
  ['Ask @api.', 'api', true],
  ["(@API's view?)\r\n", 'api', true],
  ['Tell\n@"my api" now', 'my api', true],
  ['Ask @api@server', 'api@server', true],
  ['Ask @api@server', 'api', false],
  ['Ask @api-2', 'api', false],
  ['Read @api/index.ts and @api.ts', 'api', false],
  ['Mail me@api', 'api', false],
])('%j connects a session to %j: %s', (prompt, name, connected) => {
  const other = { id: 'b', name, items: [] };
  expect(contactOf([], { id: 'a', name: 'a', items: [item(prompt)] }, other).connected).toBe(connected);
});

test("only the user's own new prompt connects, or starts the count again", () => {
  const other = { id: 'b', name: 'b', items: [] };
  const known = [{ pair: ['b', 'a'], connected: false, count: 7, prompts: { a: 'old' } }];
  const after = (...items) => contactOf(known, { id: 'a', name: 'a', items: [item('Hi', 'old'), ...items] }, other);
  const bySubagent = { ...item('Ask @b'), parent: 'call' };
  expect(after(asMessage(item(envelope('c', 'Ask @b'))), bySubagent)).toMatchObject({ connected: false, count: 7 });
  expect(after(item('Go on')).count).toBe(0);
});
