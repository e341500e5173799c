// The host's bundle. An editor window may call `startHost` itself. Run as a program, it is the background host.
import type { HostOptions } from '../local/launch';
import { messageOf } from '../protocol/errors';
import { fileLog } from '../system/log';
import { pathsIn } from '../system/paths';
import { startHost } from './host';

export { startHost };

async function runInBackground(options: HostOptions): Promise<void> {
  const log = fileLog(pathsIn(options.home).log);
  // Agents on the host's own pipes end with it, so a fault in one place must not end it.
  process.on('uncaughtException', (error) => log(`Unexpected error: ${error.stack}`));
  process.stdout.on('error', () => {});
  try {
    const host = await startHost(options);
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => void host?.close());
    await new Promise((written) => process.stdout.write('\n', written));
    await host?.closed;
    setImmediate(() => process.exit(0));
  } catch (error) {
    log(`The host could not start: ${(error as Error).stack}`);
    process.stdout.write(`${messageOf(error)}\n`, () => process.exit(1));
  }
}

if (require.main === module) void runInBackground(JSON.parse(process.argv[2] ?? ''));
