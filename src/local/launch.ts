import { spawn } from 'node:child_process';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Client } from '../client/client';
import { when } from '../client/when';
import { BUILD } from '../protocol/build';
import { LOCAL_WINDOW } from '../protocol/channel';
import { Problem } from '../protocol/errors';
import { withoutParent } from '../system/environment';
import type { Paths } from '../system/paths';
import { installApp } from './app';
import { reachHost } from './claim';
import { dialHost } from './dial';

export interface HostOptions {
  home: string;
  location: 'background' | 'window';
  /** The bridge's port, from now on. */
  port?: number;
}

export interface Host {
  /** Ends its sessions too. */
  close(): Promise<void>;
  closed: Promise<void>;
}

/** Resolves to undefined when this home has a host already. */
export type StartHost = (options: HostOptions) => Promise<Host | undefined>;

interface LaunchOptions {
  paths: Paths;
  /** The folder of the calling bundle. */
  dist: string;
  port?: number;
  inProcess?: boolean;
}

/**
 * A small young generation: the host's garbage is short-lived, and it runs all day. One thread compiles and collects
 * beside the main one, where four would take the cores from it.
 */
export const NODE_FLAGS = ['--max-semi-space-size=2', '--v8-pool-size=1'];

let ownHost: Host | undefined;

/** Makes sure that a host runs. One from an older build is replaced, unless that would end a session. */
export async function launchHost({ paths, dist, port, inProcess }: LaunchOptions): Promise<void> {
  const running = await reachHost(paths);
  running?.[0].destroy();
  if (running && !(running[1].buildTime < BUILD.time && (await retire(paths)))) return;
  const entry = join(installApp(paths, dist), 'host.js');
  if (!inProcess) return spawnHost(entry, { home: paths.home, location: 'background', port });
  const { startHost } = createRequire(entry)(entry) as { startHost: StartHost };
  ownHost = (await startHost({ home: paths.home, location: 'window', port })) ?? ownHost;
}

/** Ends the host that runs inside this process, if there is one. */
export async function closeOwnHost(): Promise<void> {
  await ownHost?.close();
}

/** Asks an idle host to end, and waits until it has. */
async function retire(paths: Paths): Promise<boolean> {
  const client = new Client({ dial: () => dialHost(paths), window: LOCAL_WINDOW });
  try {
    const leaving = await client.call('shutdown', { ifIdle: true });
    if (leaving) await when(() => client.link.value.state !== 'online');
    return leaving;
  } catch {
    // It is going already, or speaks another protocol. The lock decides.
    return true;
  } finally {
    client.close();
  }
}

/** The host writes one line when it is ready: empty, or why it could not start. */
function spawnHost(entry: string, options: HostOptions): Promise<void> {
  const child = spawn(process.execPath, [...NODE_FLAGS, entry, JSON.stringify(options)], {
    cwd: options.home,
    env: { ...withoutParent(process.env), ELECTRON_RUN_AS_NODE: '1' },
    stdio: ['ignore', 'pipe', 'ignore'],
    detached: true,
    windowsHide: true,
  });
  return new Promise<void>((resolve, reject) => {
    const fail = (cause: string) => reject(new Problem(`Baton's host could not start: ${cause}`));
    child.stdout.setEncoding('utf8').once('data', (line: string) => (line.trim() ? fail(line.trim()) : resolve()));
    child.on('error', (error) => fail(error.message));
    child.on('close', (code, signal) => fail(`it ended with ${signal ?? `code ${code}`}. See \`baton logs\`.`));
  }).finally(() => {
    child.stdout.destroy();
    child.unref();
  });
}
