import { appendLines, linesBefore } from '../agents/lines';
import { unwritable } from '../system/files';
import { Unsaved } from './unsaved';

/** A JSON Lines file that only grows. What the disk refuses is reported, and kept until it is written. */
export class LineFile<T> {
  private readonly unsaved: Unsaved;
  private unwritten: T[] = [];
  private closed = false;

  constructor(
    private readonly path: string,
    failed: (error: unknown) => () => void,
  ) {
    this.unsaved = new Unsaved(() => this.write(), failed);
  }

  append(entry: T): void {
    if (this.closed) return;
    this.unwritten.push(entry);
    this.write();
  }

  /** A damaged line gives an entry that lacks its fields. */
  *newestFirst(): Generator<Partial<T>> {
    yield* this.unwritten.toReversed();
    for (const { record } of linesBefore(this.path, Infinity)) yield record ?? {};
  }

  close(): void {
    this.closed = true;
    this.unsaved.close();
  }

  private write(): void {
    try {
      appendLines(this.path, this.unwritten);
      this.unwritten = [];
      this.unsaved.settle();
    } catch (error) {
      this.unsaved.refused(unwritable(this.path, error));
    }
  }
}
