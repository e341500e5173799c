import { expect, test } from 'vitest';
import { linkAt } from '../../webview/phone/links';

const URL = `https://example.test/oauth?state=${'a1B'.repeat(30)}&end=1`;
const broken = (width) => URL.match(new RegExp(`.{1,${width}}`, 'g'));
const rows = (...texts) => texts.map((text) => ({ text, wrapped: false }));

test.each([
  ['the terminal', broken(40).map((text, n) => ({ text, wrapped: n > 0 }))],
  ['a program, at the edge', rows(...broken(40), 'Paste')],
  ['a program, with an indent', rows(...broken(36).map((text) => `  ${text}`), '  Paste the code')],
  ['a program, in a narrow frame', rows(...broken(20).map((text) => `│ ${text.padEnd(20)} │`))],
])('an address broken by %s is found from its first and its third row', (_, screen) => {
  expect([0, 2].map((row) => linkAt(screen, 40, row, 5))).toEqual([URL, URL]);
});

test('only the address is a link, without the next line or punctuation', () => {
  const screen = rows('See (https://a.test/x).', 'Next', 'https://b.test/', 'done', 'javascript:alert(1)');
  const found = [
    [0, 1],
    [0, 8],
    [1, 1],
    [2, 0],
    [3, 1],
    [4, 1],
  ].map(([row, index]) => linkAt(screen, 80, row, index));
  expect(found).toEqual([undefined, 'https://a.test/x', undefined, 'https://b.test/', undefined, undefined]);
});
