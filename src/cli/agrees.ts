import { createInterface } from 'node:readline/promises';

/** Asks at the terminal. Without one, the answer is no. */
export async function agrees(question: string): Promise<boolean> {
  if (!process.stdin.isTTY) return false;
  const lines = createInterface(process.stdin, process.stderr);
  const answer = await lines.question(`${question} [y/N] `).catch(() => '');
  lines.close();
  return /^y(es)?$/i.test(answer.trim());
}
