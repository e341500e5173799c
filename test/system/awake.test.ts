// The built host with real Claude Code, a stand-in for the system's inhibitor, and a clock that the test can move.
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { makeSandbox } from '../rig/sandbox';
import { runSession } from '../rig/session';
import { standIn } from '../rig/stand-in';

let box;
beforeAll(async () => void (box = await makeSandbox()));
afterAll(() => box.close());

test('work keeps the machine awake while the host lives, and a turn that sleep cut is marked', async () => {
  const inhibitor = standIn(box.bin, process.platform === 'darwin' ? 'caffeinate' : 'systemd-inhibit', 'inhibitor');
  const [clock, slept] = ['clock.cjs', 'slept'].map((name) => path.join(box.root, name));
  const hour = `(require('node:fs').existsSync(${JSON.stringify(slept)}) ? 3_600_000 : 0)`;
  fs.writeFileSync(clock, `const { now } = Date; Date.now = () => now() + ${hour};`);
  await box.exec(['start'], { env: { NODE_OPTIONS: `--require ${clock}` } });
  const claude = await runSession(box, box.connect(), 'claude');
  await claude.status('idle');
  expect(inhibitor.calls()).toEqual([]);

  await claude.send('mock:error 400');
  await claude.until(() => claude.state.status === 'idle' && claude.items.some(({ error }) => error));
  expect(claude.state.halted).toBeNull();

  await claude.send('mock:gate sleep');
  await claude.until(() => claude.texts('assistant').join().includes('Before the gate'));
  await expect.poll(inhibitor.running).toHaveLength(1);
  fs.writeFileSync(slept, '');
  await box.model.close();
  expect(await claude.until(() => claude.state.halted)).toEqual({ cause: 'sleep', resetsAt: null });

  const { pid } = await box.baton('status', '--json');
  await box.baton('kill', claude.id);
  expect(inhibitor.running()).toHaveLength(1);
  process.kill(pid, 'SIGKILL');
  await expect.poll(inhibitor.running).toEqual([]);
});
