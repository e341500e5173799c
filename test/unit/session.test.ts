import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Agents } from '../../src/agents/agents';
import { newRecord, RecordFile } from '../../src/sessions/record';
import { Session } from '../../src/sessions/session';
import { pathsIn } from '../../src/system/paths';

/** The demo agent, in this process. */
async function startDemo() {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'baton-session-'));
  const paths = pathsIn(home);
  const ignore = () => {};
  const agents = new Agents(paths.config);
  const context = { paths, agents, log: ignore, problem: () => ignore, mcpFor: ignore, admit: ignore, changed: ignore };
  const record = new RecordFile(path.join(paths.sessions, 'id'), newRecord({ agent: 'demo', cwd: home }), ignore);
  const session = new Session('id', record, context);
  onTestFinished(() => (vi.useRealTimers(), session.dispose().then(() => fs.rmSync(home, { recursive: true }))));
  await session.start(await agents.setup('demo'));
  return { session, agents, home };
}

test('a prompt waits for a restart, and goes to the old agent if no new one can start', async () => {
  const { session, agents } = await startDemo();
  let fail;
  vi.spyOn(agents, 'setup').mockReturnValue(new Promise((_, reject) => (fail = reject)));
  const restarted = session.restart(session.summary.launch);
  await expect.poll(() => agents.setup).toHaveBeenCalled();
  session.prompt({ id: 'one', text: 'hello' }, 'Desk');
  await new Promise(setImmediate);
  expect(session.summary).toMatchObject({ status: 'idle', queued: 1 });
  fail(new Error('It is gone.'));
  await expect(restarted).rejects.toThrow('It is gone.');
  await expect.poll(() => session.summary).toMatchObject({ status: 'working', queued: 0 });
});

test('an agent that stopped at once is not called unresponsive while its last snapshot is taken', async () => {
  const { session, home } = await startDemo();
  session.prompt({ id: 'one', text: 'hello' }, 'Desk');
  await expect.poll(() => session.summary.turn).toBeTruthy();
  fs.mkdirSync(path.join(home, '.git'));
  vi.spyOn(session.turns, 'checkpoints').mockReturnValue(new Promise(() => {}));
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  session.interrupt(session.summary.turn);
  await vi.waitUntil(() => !session.runner.driver.state.turn);
  session.interrupt(session.summary.turn);
  vi.advanceTimersByTime(10_000);
  expect(session.summary.status).toBe('working');
  expect(session.timeline.items.filter(({ error }) => error)).toEqual([]);
});
