import type { Size } from '../protocol/commands';
import { Emulator } from './emulator';
import { Feed, type Viewer } from './feed';
import { noteKey } from './pace';
import { hasKey, MODES_OFF, Sequencer } from './sequences';

export type { Viewer };

export interface Attachment {
  /** A key makes the viewer's size, if it has one, the terminal's. */
  input(data: string, size?: Size): void;
  /** The size that the viewer has room for. */
  resize(size: Size): void;
  /** The viewer has parsed this many more UTF-16 units. */
  parsed(length: number): void;
  detach(): void;
}

interface Seat {
  feed: Feed;
  size: Size | undefined;
  /** When it last sent a key, on the screen's own count; 0 if never. */
  typed: number;
}

const same = (a: Size | undefined, b: Size) => a?.cols === b.cols && a.rows === b.rows;

/** A session's terminal. It outlives each program that runs in it, and any number of viewers come and go. */
export class Screen {
  /** Where keys, answers to queries and sizes go. Set while something runs. With `answers`, another emulator does. */
  program: { write(data: string): void; resize(size: Size): void; answers?: boolean } | undefined;
  /** A viewer is sending a real key, not a focus or mouse report. */
  onKey?: () => void;

  private readonly emulator: Emulator;
  private readonly seats = new Set<Seat>();
  private readonly listeners = new Set<() => void>();
  private sequencer = new Sequencer();
  private keys = 0;
  private held: string[] | undefined;
  private disposed = false;

  constructor(size: Size) {
    this.emulator = new Emulator(size);
  }

  get size(): Size {
    return this.emulator.size;
  }

  get cursor(): { x: number; y: number } {
    const { cursorX, cursorY } = this.emulator.terminal.buffer.active;
    return { x: cursorX, y: cursorY };
  }

  /** The input modes that tmux does not keep, as the sequences that set them. */
  get inputModes(): string {
    return this.emulator.inputModes;
  }

  /** Takes the program's output. It is parsed when this returns. */
  write(data: string): void {
    if (this.disposed) return;
    const { all, shown } = this.sequencer.push(data);
    if (!all) return;
    const { answers, tripped } = this.emulator.write(all);
    for (const { feed } of this.seats) {
      if (tripped) feed.repaint();
      else if (shown) feed.output(shown);
    }
    if (answers && !this.program?.answers) this.program?.write(answers);
    this.changed();
  }

  /** The visible rows, without trailing spaces. `skipDim` blanks faint text, such as a placeholder. */
  rows({ skipDim = false } = {}): string[] {
    const { buffer, rows, cols } = this.emulator.terminal;
    const cell = buffer.active.getNullCell();
    return Array.from({ length: rows }, (_, y) => {
      const line = buffer.active.getLine(buffer.active.baseY + y);
      let text = '';
      for (let x = 0; x < cols && line?.getCell(x, cell); x++) {
        text += (skipDim && cell.isDim() ? '' : cell.getChars()) || ' '.repeat(cell.getWidth());
      }
      return text.trimEnd();
    });
  }

  text(): string {
    return this.rows().join('\n').trimEnd();
  }

  /** Returns the function that stops listening. */
  onChange(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  /** Readies the terminal for a new program: modes off, and a blank screen with the earlier text in the scrollback. */
  reset(): void {
    this.sequencer = new Sequencer();
    // They were meant for the last program.
    this.held?.splice(0);
    this.held = undefined;
    this.write((this.emulator.terminal.buffer.active.type === 'alternate' ? '\x1b[?1049l' : '') + MODES_OFF);
    const used = this.rows().findLastIndex(Boolean) + 1;
    this.write(`\x1b[${this.size.rows}H${'\n'.repeat(used)}\x1b[H`);
  }

  /** Takes on the size and the picture of a program that runs already. Viewers then get their say on the size. */
  restore(size: Size, data: string): void {
    this.emulator.terminal.resize(size.cols, size.rows);
    for (const { feed } of this.seats) feed.resized(false);
    this.write(data);
    this.fit();
  }

  /** Keeps the viewers' input from the program until the returned function is called. */
  holdKeys(): () => void {
    const held: string[] = (this.held = []);
    return () => {
      if (this.held === held) this.held = undefined;
      for (const data of held) this.program?.write(data);
    };
  }

  attach(viewer: Viewer): Attachment {
    const seat: Seat = { feed: new Feed(viewer, this.emulator), size: viewer.size, typed: 0 };
    this.seats.add(seat);
    if (!this.fit()) seat.feed.repaint();
    const offer = (size: Size | undefined, key: boolean) => {
      const before = seat.size;
      const inStep = same(before, this.size);
      seat.size = size ?? before;
      if (key) seat.typed = ++this.keys;
      if (this.fit(inStep ? seat : undefined)) return;
      // A viewer that had another size drew the output wrongly.
      if (before && !inStep && same(seat.size, this.size)) seat.feed.repaint();
    };
    return {
      input: (data, size) => {
        if (!this.seats.has(seat)) return;
        if (!data) return offer(size, size !== undefined);
        if (hasKey(data)) {
          offer(size, true);
          noteKey();
          this.onKey?.();
        }
        if (this.held) this.held.push(data);
        else this.program?.write(data);
      },
      resize: (size) => {
        if (this.seats.has(seat)) offer(size, false);
      },
      parsed: (length) => seat.feed.parsed(length),
      detach: () => {
        seat.feed.dispose();
        if (this.seats.delete(seat)) this.fit();
      },
    };
  }

  dispose(): void {
    this.disposed = true;
    this.program = undefined;
    for (const { feed } of this.seats) feed.dispose();
    this.seats.clear();
    this.listeners.clear();
    this.emulator.terminal.dispose();
  }

  /** Takes the size of the viewer that typed last, or else of the first that offered one. True if that is a change. */
  private fit(inStep?: Seat): boolean {
    let holder: Seat | undefined;
    for (const seat of this.seats) if (seat.size && (!holder || seat.typed > holder.typed)) holder = seat;
    if (!holder?.size || same(holder.size, this.size)) return false;
    this.emulator.terminal.resize(holder.size.cols, holder.size.rows);
    for (const seat of this.seats) seat.feed.resized(seat === inStep);
    this.program?.resize(this.size);
    this.changed();
    return true;
  }

  private changed(): void {
    for (const listener of this.listeners) listener();
  }
}
