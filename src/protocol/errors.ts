/** An error written for the user: it names the cause and the next step, and may be shown as it is. */
export class Problem extends Error {
  constructor(
    message: string,
    /** Lets a program tell causes apart. */
    readonly code = 'failed',
  ) {
    super(message);
  }
}

/** The other side will not talk to this client, so dialling again is pointless. */
export class Refusal extends Problem {}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
