import { computed, effect, signal } from '@preact/signals-core';
import { hostname } from 'node:os';
import { join } from 'node:path';
import * as v from 'valibot';
import * as vscode from 'vscode';
import { Client } from '../client/client';
import { REMOTE_WINDOW } from '../protocol/channel';
import type { Duplex } from '../protocol/duplex';
import { messageOf } from '../protocol/errors';
import type { Session } from '../protocol/overview';
import { oneLine } from '../protocol/text';
import { REVOKED } from '../seal/greeting';
import { readStored, writeStored } from '../system/stored';
import { watchFile } from '../system/watch';
import { notify } from './notify';

const PAIRING = v.object({
  origin: v.string(),
  hostKey: v.string(),
  relay: v.optional(v.string()),
  deviceKey: v.string(),
  /** This editor's id among the machine's devices. */
  device: v.string(),
});
const PAIRINGS = v.object({ machines: v.array(PAIRING) });
type Pairing = v.InferOutput<typeof PAIRING>;

/** Starts the key under which a window remembers a machine, so that a reload keeps its tabs while it is out of reach. */
const LAST_KNOWN = 'machine:';

interface LastKnown {
  name: string;
  sessions: string[];
}

const loadSeal = () => Promise.all([import('../seal/device'), import('../bridge/dial')]);

/** Another machine, with which this editor has paired as a device. */
export class Machine {
  readonly client: Client;
  /** The user is unpairing it, so its refusal is no news. */
  leaving = false;
  /** Undefined while not connected. */
  readonly overview = computed(() => (this.client.current.value ? this.client.overview.value : undefined));
  readonly known = computed((): LastKnown => {
    const overview = this.client.overview.value;
    return overview
      ? { name: oneLine(overview.machine), sessions: overview.sessions.map(({ id }) => id) }
      : this.before;
  });

  constructor(
    public pairing: Pairing,
    private readonly before: LastKnown,
  ) {
    this.client = new Client({ dial: () => this.dial(), window: REMOTE_WINDOW });
  }

  async dial(): Promise<Duplex> {
    const [{ dialSealed }, { dialMachine }] = await loadSeal();
    return dialSealed(await dialMachine(this.pairing), this.pairing);
  }
}

/** The other machines. All windows share the pairings, and each has its own connections. */
export class Machines implements vscode.Disposable {
  readonly all = signal<Machine[]>([]);
  /** Why the pairings cannot be read. */
  readonly fault = signal<string | undefined>(undefined);
  /** Of those that are connected. Each name says where the session runs. */
  readonly sessions = computed(() =>
    this.all.value.flatMap((machine) =>
      (machine.overview.value?.sessions ?? [])
        // An answer goes by the session's id, so no machine may show a request under another's.
        .filter(({ id }) => this.of(id) === machine)
        .map((each): Session => ({ ...each, name: `${each.name} on ${machine.known.value.name}` })),
    ),
  );
  private readonly file: string;
  private readonly unwatch: () => void;
  private readonly stops = new Map<Machine, () => void>();

  constructor(
    home: string,
    private readonly memory: vscode.Memento,
    /** Whether this machine has the session. No other may then claim it, and with it the user's keys. */
    private readonly isOwn: (session: string) => boolean,
  ) {
    this.file = join(home, 'machines.json');
    this.unwatch = watchFile(this.file, () => this.load());
    this.load();
  }

  /** The machine that has, or last had, this session. Undefined for this machine's own. */
  of(session: string | undefined): Machine | undefined {
    if (!session) return undefined;
    return this.all.value.find(({ known }) => known.value.sessions.includes(session) && !this.isOwn(session));
  }

  async pair({ origin, hostKey, relay, secret }: Omit<Pairing, 'device' | 'deviceKey'> & { secret: string }) {
    const [[{ pairSealed }, { dialMachine }], { newKey }] = await Promise.all([loadSeal(), import('../seal/keys')]);
    const deviceKey = this.read().find((each) => each.hostKey === hostKey)?.deviceKey ?? newKey();
    const keys = { origin, hostKey, relay, deviceKey };
    const device = await pairSealed(await dialMachine(keys), keys, { secret, name: `VS Code on ${hostname()}` });
    this.replace(hostKey, { ...keys, device });
  }

  forget({ pairing }: Machine): void {
    this.replace(pairing.hostKey);
  }

  dispose(): void {
    this.unwatch();
    for (const stop of this.stops.values()) stop();
  }

  private read(): Pairing[] {
    return readStored(this.file, PAIRINGS)?.machines ?? [];
  }

  private replace(hostKey: string, ...pairing: Pairing[]): void {
    writeStored(this.file, { machines: [...this.read().filter((each) => each.hostKey !== hostKey), ...pairing] });
    this.load();
  }

  private load(): void {
    let pairings: Pairing[];
    try {
      pairings = this.read();
    } catch (error) {
      return void (this.fault.value = messageOf(error));
    }
    this.fault.value = undefined;
    const all = pairings.map((pairing) => {
      const running = this.all.peek().find((each) => each.pairing.deviceKey === pairing.deviceKey);
      return running ? Object.assign(running, { pairing }) : this.connect(pairing);
    });
    for (const [machine, stop] of this.stops) {
      if (all.includes(machine)) continue;
      stop();
      this.stops.delete(machine);
      void this.memory.update(LAST_KNOWN + machine.pairing.hostKey, undefined);
    }
    this.all.value = all;
  }

  private connect(pairing: Pairing): Machine {
    const key = LAST_KNOWN + pairing.hostKey;
    const machine = new Machine(pairing, this.memory.get(key, { name: pairing.origin, sessions: [] }));
    const { client, known } = machine;
    const json = computed(() => JSON.stringify(known.value));
    const stop = effect(() => void this.memory.update(key, JSON.parse(json.value)));
    const unfollow = client.link.subscribe((link) => {
      if (link.state !== 'refused' || link.code !== REVOKED) return;
      const message = `${known.value.name} no longer knows this editor: the pairing was revoked, or it expired.`;
      if (!machine.leaving)
        notify('showWarningMessage', message, { title: 'Pair again', command: 'baton.pairMachine' });
      try {
        this.forget(machine);
      } catch (error) {
        this.fault.value = messageOf(error);
      }
    });
    this.stops.set(machine, () => (stop(), unfollow(), client.close()));
    return machine;
  }
}
