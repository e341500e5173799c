/** How often a write that the disk refused is tried again. */
const SAVE_AGAIN = 2000;

/** Reports a write that the disk refused, and repeats it until it is settled. */
export class Unsaved {
  private trying: { retry: NodeJS.Timeout; withdraw(): void } | undefined;

  constructor(
    private readonly save: () => void,
    private readonly report: (error: unknown) => () => void,
  ) {}

  get pending(): boolean {
    return !!this.trying;
  }

  refused(error: unknown): void {
    this.trying ??= { retry: setInterval(this.save, SAVE_AGAIN).unref(), withdraw: this.report(error) };
  }

  settle(): void {
    clearInterval(this.trying?.retry);
    this.trying?.withdraw();
    this.trying = undefined;
  }

  /** Makes a last try. */
  close(): void {
    if (this.trying) this.save();
    this.settle();
  }
}
