import { join } from 'node:path';
import { Problem } from '../../protocol/errors';
import type { Setting } from '../../protocol/overview';
import { spawnPipe } from '../../runtime/pipe';
import type { Adapter, Setup } from '../adapter';
import { ItemLog, readItemLog } from '../item-log';
import { explain } from './errors';
import { openSession } from './opening';
import { failureOf, guarded, hangUp } from './processes';
import type { AcpRow } from './row';
import { settingsOf } from './settings';
import { handOver } from './terminal';

/** ACP names the choices only for a session, so this opens one and says nothing in it. */
async function askSettings(row: AcpRow, { executable, args, env }: Setup, cwd: string): Promise<Setting[]> {
  const { Wire } = await import('./wire');
  const piped = spawnPipe({ file: executable, args: [...args, ...row.args], cwd, env: guarded(env) });
  const wire = new Wire(piped, row);
  try {
    const can = await wire.greet();
    const { sessionId, ...offer } = await openSession(wire, can, { cwd });
    if (can.sessionCapabilities?.delete) await wire.ask('session/delete', { sessionId }).catch(() => {});
    return settingsOf(offer);
  } catch (error) {
    if (!wire.signal.aborted) throw new Problem(explain(error, row));
    await piped.stop();
    throw new Problem(failureOf(row.label, await piped.exited, piped.complaints()));
  } finally {
    await hangUp(piped);
  }
}

/** The adapter for an agent that speaks the Agent Client Protocol. Baton keeps its items. */
export const acpAdapter = (row: AcpRow): Adapter => ({
  async start(launch) {
    const log = new ItemLog(join(launch.storage, 'items.jsonl'), launch.report);
    if (launch.surface === 'terminal') return handOver(launch, row, log);
    return new (await import('./driver')).AcpDriver(launch, row, log);
  },
  history: ({ path }) => readItemLog(path),
  settings: (setup, cwd) => askSettings(row, setup, cwd),
});
