import { computed, signal } from '@preact/signals-core';
import * as vscode from 'vscode';
import type { Client } from '../client/client';
import { when } from '../client/when';
import { dialHost } from '../local/dial';
import { launchHost } from '../local/launch';
import { BUILD } from '../protocol/build';
import { LOCAL_WINDOW } from '../protocol/channel';
import type { Duplex } from '../protocol/duplex';
import { messageOf, Problem } from '../protocol/errors';
import { isLive, type Overview, type Session } from '../protocol/overview';
import type { Paths } from '../system/paths';
import type { Log } from '../system/log';
import { watchFolder } from '../system/watch';
import { Machines } from './machines';
import { SHOW_LOG, type Action } from './notify';
import { RoutingClient } from './routing-client';

/** Set while the host runs inside this window, so that a reload starts it again. */
const HOSTING = 'hosting';

export const isNoHost = (error: unknown): boolean => error instanceof Problem && error.code === 'no-host';

/** What keeps this window from using the host as it should, and the command that helps. */
export interface Trouble {
  message: string;
  action: Action;
}

const SILENT =
  "Baton's host does not answer. If this lasts, end the process that the log names, and start the host again.";
const CRASHED = "Baton's host ended unexpectedly, and so did the sessions outside tmux. Start it again to resume them.";

const endsWithHost = (session: Session) => isLive(session) && !session.durable;

const START = { title: 'Start host', command: 'baton.startHost' };
const RESTART = { title: 'Restart host', command: 'baton.restartHost' };
const RELOAD = { title: 'Reload window', command: 'workbench.action.reloadWindow' };

/** This window's connection to the host. It waits for a host to appear, and starts one only when told to. */
export class Host implements vscode.Disposable {
  readonly client: Client;
  readonly machines: Machines;
  /** Undefined while not connected, so that nothing stale is drawn as live. */
  readonly overview = computed(() =>
    this.client.link.value.state === 'online' ? this.client.overview.value : undefined,
  );
  readonly online = computed(() => this.overview.value !== undefined);
  readonly ownSessions = computed(() => this.overview.value?.sessions ?? []);
  /** With those of other machines, whose folders are not on this disk. */
  readonly sessions = computed(() => [...this.ownSessions.value, ...this.machines.sessions.value]);
  readonly troubles = computed((): Trouble[] => {
    const message = this.machines.fault.value;
    return [...this.findTroubles(), ...(message ? [{ message, action: SHOW_LOG }] : [])];
  });
  /** Sessions that this window is joining to a server. The host removes one that fails, and the form says why. */
  readonly joining = new Set<string>();
  /** Why the last dial failed. */
  private readonly dialError = signal<Problem | undefined>(undefined);
  /** Counts the signs that a host may have started. */
  private readonly signs = signal(0);
  /** An older host would not make way, as one inside a window does not for any live session. */
  private readonly kept = signal(false);
  /** A connection was made, and the host has not said hello on it. */
  private ungreeted = false;
  private launching: Promise<void> | undefined;
  private unwatch: (() => void) | undefined;

  constructor(
    readonly paths: Paths,
    readonly dist: string,
    private readonly memory: vscode.Memento,
    private readonly log: Log,
  ) {
    this.machines = new Machines(
      paths.home,
      memory,
      (id) => !!this.client.overview.value?.sessions.some((each) => each.id === id),
    );
    this.client = new RoutingClient({ dial: () => this.dial(), window: LOCAL_WINDOW }, this.machines);
    this.client.link.subscribe(({ state }) => {
      if (state !== 'online') return;
      this.ungreeted = false;
      this.dialError.value = undefined;
    });
  }

  /** The host is from an older build, and has no session that replacing it would end. */
  get replaceable(): boolean {
    return this.outdated && !this.ownSessions.value.some(endsWithHost);
  }

  session(id: string): Session | undefined {
    return this.sessions.value.find((session) => session.id === id);
  }

  /** The connection to the machine that a session runs on. */
  machineOf(session: string): Pick<Host, 'client' | 'overview'> {
    return this.machines.of(session) ?? this;
  }

  /** Starts the host unless it runs, and waits until this window is connected. */
  async ensure(): Promise<Overview> {
    if (!this.online.peek() || this.replaceable) {
      await (this.launching ??= this.launch().finally(() => (this.launching = undefined)));
    }
    return when(() => {
      const link = this.client.link.value;
      if (link.state === 'refused') throw new Problem(link.message, link.code);
      if (this.dialError.value) throw this.dialError.value;
      return this.overview.value;
    });
  }

  /** A host that lived in this window ended with the reload, though nobody asked it to stop. */
  async resumeHosting(): Promise<void> {
    if (this.memory.get(HOSTING)) await this.ensure();
  }

  async restart(): Promise<void> {
    await this.client.call('shutdown', {});
    await when(() => !this.online.value);
    await this.ensure();
  }

  dispose(): void {
    this.client.close();
    this.machines.dispose();
    this.unwatch?.();
  }

  private get outdated(): boolean {
    const link = this.client.link.value;
    return this.online.value && link.state === 'online' && link.host.time < BUILD.time;
  }

  private async launch(): Promise<void> {
    const inProcess = vscode.workspace.getConfiguration('baton').get('host.location') === 'window';
    this.log(`Starting the host in ${inProcess ? 'this window' : 'the background'}.`);
    await launchHost({ paths: this.paths, dist: this.dist, inProcess });
    this.dialError.value = undefined;
    this.kept.value = this.outdated;
    this.signs.value++;
    this.client.wake();
    await this.memory.update(HOSTING, inProcess || undefined);
  }

  /** Fails once for a missing host, so that the client goes offline, and then waits for one instead of polling. */
  private async dial(): Promise<Duplex> {
    for (;;) {
      const seen = this.signs.peek();
      try {
        const duplex = await dialHost(this.paths);
        this.dialError.value = this.ungreeted ? new Problem(SILENT) : undefined;
        this.ungreeted = true;
        this.unwatch?.();
        this.unwatch = undefined;
        return duplex;
      } catch (error) {
        this.ungreeted = false;
        // A host may have started meanwhile.
        if (seen !== this.signs.peek()) continue;
        this.dialError.value =
          error instanceof Problem ? error : new Problem(`Baton cannot reach its host: ${messageOf(error)}`);
        if (!isNoHost(error)) throw error;
        if (!this.unwatch) {
          this.awaitHost();
          throw error;
        }
      }
      await when(() => this.signs.value !== seen);
    }
  }

  private awaitHost(): void {
    this.unwatch = watchFolder(this.paths.run, () => this.signs.value++);
    // It was there and now is not, so someone stopped it.
    if (this.client.overview.peek()) void this.memory.update(HOSTING, undefined);
  }

  private findTroubles(): Trouble[] {
    const link = this.client.link.value;
    if (link.state === 'refused') return [{ message: link.message, action: RELOAD }];
    const error = this.dialError.value;
    if (error && !isNoHost(error)) return [{ message: error.message, action: SHOW_LOG }];
    // A host that is stopped ends its sessions first, and one that leaves some in tmux has a successor on its way.
    if (error && this.client.overview.value?.sessions.some(endsWithHost)) return [{ message: CRASHED, action: START }];
    const troubles = (this.overview.value?.problems ?? []).map((message) => ({ message, action: SHOW_LOG }));
    if (this.outdated && this.ownSessions.value.some(this.kept.value ? isLive : endsWithHost)) {
      const message = 'The host runs an older build of Baton. Restart it to update, which stops its sessions.';
      troubles.push({ message, action: RESTART });
    }
    return troubles;
  }
}
