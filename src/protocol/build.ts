/** Which code a host or client runs. `time` orders two builds; `id` is equal only for equal code. */
export interface Build {
  version: string;
  id: string;
  time: number;
}

/** Filled in by the bundler. */
declare const BATON_BUILD: Build;

export const BUILD = BATON_BUILD;

/** Raised for a change that the other side cannot ignore. New fields, actions and item kinds need none. */
export const PROTOCOL = 1;
