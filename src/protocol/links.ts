// Links between machines, over which their agents message each other.
import * as v from 'valibot';
import { MAX_AGENT_MESSAGE } from './envelope';
import { MAX_STORED_SESSIONS } from './limits';
import { command, id, OWNER, PEER, read, short } from './schema';

/** A session as other agents see it. */
export const Listed = v.object({
  id,
  name: short,
  agent: id,
  status: id,
  cwd: short,
  branch: v.nullable(short),
  title: v.nullable(short),
});
export type Listed = v.InferOutput<typeof Listed>;

/** It leaves room for the link's id in front. */
export const MAX_LETTER_ID = 40;

export const Letter = v.object({
  id: v.pipe(id, v.maxLength(MAX_LETTER_ID)),
  from: v.object({ id, name: short }),
  to: id,
  text: v.pipe(v.string(), v.maxLength(MAX_AGENT_MESSAGE)),
});

/** All that one machine tells the other. It repeats its oldest letter until the other has named it as `taken`. */
export const Post = v.object({
  machine: short,
  agents: v.pipe(v.array(Listed), v.maxLength(MAX_STORED_SESSIONS)),
  letter: v.optional(Letter),
  taken: v.optional(id),
});
export type Post = v.InferOutput<typeof Post>;

export interface LinkInfo {
  id: string;
  name: string;
  online: boolean;
  /** Why it cannot be reached. */
  trouble?: string;
  /** As `name@machine`, and as last heard. */
  agents: string[];
  /** Messages that it has not taken yet. */
  waiting: number;
}

export const LINK_COMMANDS = {
  /** Takes up the invitation that `pair` made with `peer` on the other machine. */
  link: command(OWNER, { url: short }),
  unlink: command(OWNER, { link: id }),
  /** Resolves once the host's post is another than `heard`, or to null when a newer call has come. */
  exchange: read(PEER, { post: Post, heard: v.optional(id) }),
  leave: command(PEER, {}),
};

export interface LinkResults {
  link: Pick<LinkInfo, 'id' | 'name'>;
  exchange: { post: Post; version: string } | null;
}
