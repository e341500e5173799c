import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export const batonHome = (): string => resolve(process.env['BATON_HOME'] || join(homedir(), '.baton'));

/** Everything that Baton stores. */
export function pathsIn(home: string) {
  return {
    home,
    config: join(home, 'config.json'),
    configSchema: join(home, 'config.schema.json'),
    state: join(home, 'state.json'),
    /** The host's key, the bridge's port and route, and the paired devices. */
    bridge: join(home, 'bridge.json'),
    /** Exists while a service starts the host, which then stays when idle and is revived when killed. */
    service: join(home, 'service'),
    /** Which sessions may message each other, and the messages that wait for the user. */
    messages: join(home, 'messages.json'),
    /** The linked machines, with their keys and the messages that wait for them. */
    links: join(home, 'links.json'),
    log: join(home, 'host.log'),
    sessions: join(home, 'sessions'),
    worktrees: join(home, 'worktrees'),
    /** The lock, the socket, and files that live as long as one launch. */
    run: join(home, 'run'),
    /** A copy of the code for each build in use. */
    app: join(home, 'app'),
    launcher: join(home, 'bin', process.platform === 'win32' ? 'baton.cmd' : 'baton'),
  };
}

export type Paths = ReturnType<typeof pathsIn>;
