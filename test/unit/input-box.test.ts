import { expect, test } from 'vitest';
import { follows } from '../../src/agents/claude/input-box';

test.each([
  ['putbacknextone', true],
  ['nextone', false],
  ['[Image#1]nextone', false],
  ['next', false],
])('a box that shows %s has other text before the prompt: %s', (text, expected) => {
  expect(follows({ text, scrolled: false }, 'next one')).toBe(expected);
});
