/** An unfinished sequence past this length is dropped, and so is the rest of it. */
const MAX_SEQUENCE = 64 * 1024;

const CSI = String.raw`\[[0-?]*[ -/]*`;
const STRING = String.raw`[\]PX^_][^\x07\x18\x1a\x1b\x80-\x9f]*`;
/** Colours, cursor moves and erasing: most of any output, and passed on without a look. */
const ORDINARY = String.raw`\[(?:\d{0,4}[;:]){0,32}\d{0,4}[A-HJKm]`;
/** A sequence as far as it is well formed, with its end as a group; or an 8-bit control, which UTF-8 has no use for. */
const SEQUENCE = new RegExp(
  String.raw`\x1b(?!${ORDINARY})(?:${CSI}([@-~])?|${STRING}(?:(\x07|\x1b\\|\x9c)|\x1b$)?|[ -/]*([0-~])?)|[\x05\x80-\x9f]`,
  'g',
);

/**
 * What viewers may get: drawing, modes, titles, links and notifications. A viewer is an emulator too, perhaps the
 * user's own terminal, so all else stays here: queries, which it would answer again, and its clipboard, window or files.
 */
const FOR_VIEWERS = new RegExp(
  String.raw`^\x1b(?:\[(?:[\d;:]*(?:[@-MPSTXZ\x60abd-hlmrsu]| [@Aq]|!p|"q|'[}~])|\?[\d;]*[hlJK]|[<=>][\d;]*u|>[\d;]*m)$` +
    String.raw`|\](?:[0-28]|9|777);|[ -/]+[0-~]$|[78=>DEHMcno|}~]$)`,
);

/** Characters of no width all join one cell, which would grow without limit. No writing needs more than 30. */
const MARK = String.raw`[\p{M}\p{Cf}\u1160-\u11ff\ud7b0-\ud7ff]`;
const TOO_MANY_MARKS = new RegExp(`(${MARK}{30})${MARK}+`, 'gu');
const LAST_MARKS = new RegExp(`${MARK}+$`, 'u');

/** Passes a program's output on in whole sequences and characters, so that a viewer can join after any piece. */
export class Sequencer {
  private held = '';
  private overflowed = false;
  /** The combining marks with which the last piece ended. */
  private marks = '';

  /** `all` is for the host's emulator and `shown` for viewers. Neither holds a malformed sequence. */
  push(data: string): { all: string; shown: string } {
    let text = this.held + this.capMarks(data);
    this.held = '';
    let all = '';
    let shown = '';
    let done = 0;
    const pass = (plain: string, sequence = '') => {
      all += plain + sequence;
      shown += FOR_VIEWERS.test(sequence) ? plain + sequence : plain;
    };
    const half = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : '';
    if (half) text = text.slice(0, -1);
    for (const match of text.matchAll(SEQUENCE)) {
      const [sequence] = match;
      const ended = match[1] ?? match[2] ?? match[3];
      const tooLong = this.overflowed || sequence.length > MAX_SEQUENCE;
      pass(text.slice(done, match.index), ended && !tooLong ? bounded(sequence) : '');
      done = match.index + sequence.length;
      const unfinished = !ended && done === text.length && sequence.startsWith('\x1b');
      this.overflowed = unfinished && tooLong;
      // Of one that is too long, only enough is kept to find its end.
      if (unfinished) this.held = tooLong ? sequence.slice(0, 2) + sequence.slice(2).slice(-1) : sequence;
    }
    pass(text.slice(done));
    this.held += half;
    return { all, shown };
  }

  private capMarks(data: string): string {
    const text = (this.marks + data).replace(TOO_MANY_MARKS, '$1');
    const kept = text.slice(this.marks.length);
    this.marks = LAST_MARKS.exec(text.slice(-64))?.[0] ?? '';
    return kept;
  }
}

/** An emulator repeats some commands as often as it is told, which would stall the host. */
const bounded = (sequence: string) => (sequence[1] === '[' ? sequence.replace(/[1-9]\d{4,}/g, '9999') : sequence);

/** What a terminal sends by itself: focus, mouse, colour scheme and size reports. */
const REPORTS = /\x1b\[(?:[IO]|<[\d;]+[Mm]|M[^]{3}|\d+;\d+;\d+M|\?997;\dn|48[\d;:]+t)/g;

export const hasKey = (input: string): boolean => input.replace(REPORTS, '') !== '';

/** Starts a repaint. A reset alone would leave the cursor hidden, and in some terminals the old scrollback. */
export const REPAINT = '\x18\x1bc\x1b[3J\x1b[?25h';

/** Undoes whatever a program may have left on, but for the alternate screen, and keeps the text and the cursor. */
export const MODES_OFF =
  '\x1b7\x1b[r\x1b[?6l\x1b8\x1b[0m\x1b(B\x1b)B\x0f\x1b[4l\x1b>\x1b[0 q\x1b[<99u\x1b[>4m\x1b[?7;25h' +
  '\x1b[?1;9;45;1000;1002;1003;1004;1006;1016;2004;2026;2031l';
