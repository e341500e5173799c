import { signal } from '@preact/signals-core';
import { expect, test, vi } from 'vitest';
import { joined } from '../../src/client/joined';
import { EMPTY_TIMELINE } from '../../src/protocol/timeline';

const timeline = (ids) => ({ ...EMPTY_TIMELINE, items: [...ids].map((id) => ({ id, kind: 'user', text: id })) });
const handle = (state) => ({ state: signal(state), loadOlder: vi.fn(), close: vi.fn() });

test('what was shown stays, once, until the session moves to another conversation', () => {
  const [past, live] = [handle(timeline('abcd')), handle(undefined)];
  const both = joined(past, 'past', live);
  const shown = () => both.state.value.items.map(({ id }) => id).join('');
  expect(shown()).toBe('abcd');
  live.state.value = timeline('');
  expect(shown()).toBe('abcd');
  live.state.value = timeline('cde');
  past.state.value = timeline('abcdX');
  expect(shown()).toBe('abcde');
  expect(both.state.value.items.map(both.topicOf)).toEqual(['past', 'past', undefined, undefined, undefined]);
  void both.loadOlder();
  expect(past.loadOlder).toHaveBeenCalled();
  live.state.value = timeline('');
  expect(shown()).toBe('');
});
