import * as v from 'valibot';
import { ROUTE_NAMES } from '../protocol/overview';
import { KEY_PATTERN, newKey } from '../seal/keys';
import { readStored, writeStored } from '../system/stored';
import { STORED_PUSH } from './push/subscribers';

const key = v.pipe(v.string(), v.regex(KEY_PATTERN, 'This is not a key.'));
const route = v.picklist(ROUTE_NAMES);

const STATE = v.object({
  /** The host's secret key. */
  key,
  port: v.optional(v.number()),
  /** The address that the user last gave for the `url` route. */
  url: v.optional(v.string()),
  /** The bridge's port when a route was last opened. */
  sharedPort: v.optional(v.number()),
  toldOfLid: v.optional(v.boolean()),
  sharing: v.nullable(v.object({ route, url: v.string(), closesAt: v.nullable(v.number()) })),
  devices: v.array(
    v.object({
      id: v.string(),
      key,
      name: v.string(),
      route,
      pairedAt: v.number(),
      lastSeen: v.number(),
      push: v.optional(STORED_PUSH),
      peer: v.optional(v.boolean()),
    }),
  ),
});

type State = v.InferOutput<typeof STATE>;
export type StoredDevice = State['devices'][number];

/** The bridge's file. The constructor throws a `Problem` if it cannot be read, so nothing can then overwrite it. */
export class Store {
  state: State;

  constructor(private readonly path: string) {
    this.state = readStored(path, STATE) ?? { key: newKey(), sharing: null, devices: [] };
  }

  /** For a change that gives access: it counts only once it is on disk. */
  grant(values: Partial<State>): void {
    writeStored(this.path, { ...this.state, ...values });
    this.state = { ...this.state, ...values };
  }

  /** For any other change: it counts at once, even if the write then throws. */
  apply(values: Partial<State>): void {
    this.state = { ...this.state, ...values };
    writeStored(this.path, this.state);
  }
}
