import { expect, test } from 'vitest';
import { Outbox } from '../../src/client/outbox';
import { Problem } from '../../src/protocol/errors';

test('a prompt that is discarded on its way and then refused stays discarded', async () => {
  const stored = new Map();
  const store = {
    load: () => [],
    put: (letter) => stored.set(letter.args.id, letter),
    remove: (id) => stored.delete(id),
  };
  const outbox = new Outbox(() => Promise.reject(new Problem('No.')), store);
  const posted = outbox.post('prompt', { id: 'a', session: 's', text: 'hello' });
  outbox.discard('a');
  await expect(posted).rejects.toThrow('No.');
  expect([...stored.keys()]).toEqual([]);
});
