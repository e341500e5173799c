// What the phone stores. Every key starts with its machine's host key, so forgetting a machine leaves nothing of it.
import { signal, type ReadonlySignal } from '@preact/signals-core';
import type { Letter, OutboxStore } from '../../src/client/outbox';
import { Problem } from '../../src/protocol/errors';
import type { Address } from '../../src/seal/address';
import type { Keys } from '../../src/seal/device';

export interface Machine extends Keys, Address {
  /** The computer's name, as last heard. */
  name: string;
  /** This phone's id in the machine's list of devices. */
  device?: string;
  /** When it last paired or connected. */
  usedAt: number;
}

/** One machine's share of the browser's storage. Values are JSON. */
export interface MachineStorage {
  get<T>(name: string): T | undefined;
  /** Throws a `Problem` when the browser will not store it. */
  set(name: string, value: unknown): void;
  remove(name: string): void;
}

/** The last known state: when the host was last heard, and a topic's name after `STATE`. */
export const HEARD_AT = 'heard-at';
export const STATE = 'state/';

const ROOT = 'baton/';
const RECORD = 'machine';
const LETTER = 'letter/';

const prefixOf = (hostKey: string) => `${ROOT}${hostKey}/`;

/** Where attachments wait, which are too large for `localStorage`. */
export const databaseOf = ({ hostKey }: Pick<Machine, 'hostKey'>): string => prefixOf(hostKey);

function keysUnder(prefix: string): string[] {
  try {
    return Object.keys(localStorage).filter((key) => key.startsWith(prefix));
  } catch {
    // Storage is blocked, which the first write reports.
    return [];
  }
}

function read<T>(key: string): T | undefined {
  try {
    return JSON.parse(localStorage.getItem(key) ?? '') as T;
  } catch {
    return undefined;
  }
}

export function storageOf({ hostKey }: Pick<Machine, 'hostKey'>): MachineStorage {
  const prefix = prefixOf(hostKey);
  return {
    get: (name) => read(prefix + name),
    set(name, value) {
      try {
        localStorage.setItem(prefix + name, JSON.stringify(value));
      } catch {
        throw new Problem("This browser's storage is full or blocked. Allow site data, or free some space.", 'storage');
      }
    },
    remove: (name) => localStorage.removeItem(prefix + name),
  };
}

/** A key for each letter, so that two tabs never overwrite each other's. */
export function outboxOf(machine: Machine): OutboxStore {
  const storage = storageOf(machine);
  return {
    load: () => keysUnder(prefixOf(machine.hostKey) + LETTER).flatMap((key) => read<Letter>(key) ?? []),
    put: (letter) => storage.set(LETTER + letter.args.id, letter),
    remove: (id) => storage.remove(LETTER + id),
  };
}

export const findMachine = (hostKey: string): Machine | undefined => storageOf({ hostKey }).get(RECORD);

function load(): Machine[] {
  return keysUnder(ROOT)
    .filter((key) => key.split('/').slice(2).join('/') === RECORD)
    .flatMap((key) => read<Machine>(key) ?? [])
    .sort((a, b) => b.usedAt - a.usedAt);
}

const list = signal(load());

/** The paired machines, last used first. */
export const machines: ReadonlySignal<Machine[]> = list;

/** Stores a key that is about to pair. It is listed after a reload, in case only the host's reply was lost. */
export function reserveMachine(machine: Machine): void {
  storageOf(machine).set(RECORD, machine);
}

export function saveMachine(machine: Machine): void {
  reserveMachine(machine);
  list.value = load();
}

/** Removes the machine's key, its unsent letters and all else in its storage. */
export function forgetMachine({ hostKey }: Pick<Machine, 'hostKey'>): void {
  for (const key of keysUnder(prefixOf(hostKey))) localStorage.removeItem(key);
  indexedDB.deleteDatabase(databaseOf({ hostKey }));
  list.value = load();
}
