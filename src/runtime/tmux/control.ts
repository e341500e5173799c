import { StringDecoder } from 'node:string_decoder';

const NEWLINE = 0x0a;
const BACKSLASH = 0x5c;
const OUTPUT = Buffer.from('%output %');
/** tmux cuts its output into far shorter lines. */
const MAX_LINE = 16 * 1024 * 1024;

export interface ControlEvents {
  /** What the pane's program wrote. */
  output(text: string): void;
  /** The answer to the oldest unanswered command that was written to the client. */
  reply(lines: string[], failed: boolean): void;
  notification(name: string): void;
}

/** An argument as tmux's command parser reads it, whatever it holds. */
export const quoted = (text: string): string =>
  `"${Array.from(Buffer.from(text), (byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('')}"`;

/** Undoes the `\ooo` escapes. */
export function unescape(bytes: Buffer): Buffer {
  const out = Buffer.allocUnsafe(bytes.length);
  let length = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] ?? 0;
    if (byte !== BACKSLASH || at + 3 >= bytes.length) out[length++] = byte;
    else out[length++] = (((bytes[++at] ?? 0) & 7) << 6) | (((bytes[++at] ?? 0) & 7) << 3) | ((bytes[++at] ?? 0) & 7);
  }
  return out.subarray(0, length);
}

/** Reads what a tmux client in control mode prints. Output is bytes until it is whole: a line may cut a character. */
export class ControlParser {
  private readonly decoder = new StringDecoder();
  private rest: Buffer = Buffer.alloc(0);
  private block: { tag: string; lines: string[] } | undefined;

  constructor(private readonly events: ControlEvents) {}

  push(chunk: Buffer): void {
    const bytes = this.rest.length ? Buffer.concat([this.rest, chunk]) : chunk;
    let output = '';
    const flush = () => {
      if (output) this.events.output(output);
      output = '';
    };
    let start = 0;
    for (let end; (end = bytes.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      const line = bytes.subarray(start, end);
      if (!this.block && OUTPUT.equals(line.subarray(0, OUTPUT.length))) {
        output += this.decoder.write(unescape(line.subarray(line.indexOf(' ', OUTPUT.length) + 1)));
      } else {
        flush();
        this.line(line.toString());
      }
    }
    flush();
    this.rest = bytes.subarray(bytes.length - start > MAX_LINE ? bytes.length : start);
  }

  private line(line: string): void {
    const { block } = this;
    const [, word = '', tag = ''] = /^%([\w-]+) ?(.*)$/s.exec(line) ?? [];
    if (!block) {
      if (word === 'begin') this.block = { tag, lines: [] };
      else if (word) this.events.notification(word);
      return;
    }
    // Captured text can look like the end of a reply, but cannot know its tag.
    if ((word !== 'end' && word !== 'error') || tag !== block.tag) return void block.lines.push(line);
    this.block = undefined;
    // The last field is 0 for the command that started the client.
    if (tag.endsWith(' 1')) this.events.reply(block.lines, word === 'error');
  }
}
