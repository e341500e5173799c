import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Screen } from '../../src/runtime/screen';
import { Programs } from '../../src/sessions/programs';
import { newRecord, RecordFile } from '../../src/sessions/record';

test('a removed session takes no prompt, and no late news stores it again', () => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'baton-record-'));
  const problem = vi.fn();
  const record = new RecordFile(folder, newRecord({ agent: 'demo', cwd: folder }), problem);
  record.commit({});
  record.erase();
  expect(() => record.commit({ paused: true })).toThrow('has been removed');
  record.note({ title: 'Late' });
  expect([fs.existsSync(folder), problem.mock.calls]).toEqual([false, []]);
});

test('a launch ends even if its folder cannot be deleted', async () => {
  await expect(new Programs(path.join(os.tmpdir(), 'x'.repeat(300))).end()).resolves.toBeUndefined();
});

test('keys that were held back from one program never reach the next', () => {
  const screen = new Screen({ cols: 80, rows: 24 });
  onTestFinished(() => screen.dispose());
  const release = screen.holdKeys();
  screen.attach({ local: true, screen() {}, output() {} }).input('\r');
  screen.reset();
  screen.program = { write: vi.fn(), resize() {} };
  release();
  expect(screen.program.write).not.toHaveBeenCalled();
});
