import { plain } from '../../protocol/text';
import type { Program } from '../../runtime/pty';
import type { Screen } from '../../runtime/screen';
import type { Delivery, Outgoing } from '../adapter';
import type { Changes } from '../changes';
import { follows, holds, keysFor, paste, readInputBox } from './input-box';

const STASH = '\x13';
const BACKSPACE = '\x7f';
const MARK = '¦';
const SCREEN_WITHIN = 5000;
const SETTLED_AFTER = 300;
const RECEIPT_WITHIN = 20_000;
/** A prompt waits this long for the user's next key. */
const KEY_SHOWS_WITHIN = 400;

/** Text that Claude Code acts on by itself, and reports no prompt for. */
const COMMAND = /^\s*(\/|(exit|quit|:w?q!?)\s*$)/;

/** Types prompts into Claude Code's input box: never into a dialog, and never over the user's draft. */
export class Typist {
  /** The prompt that Enter has been pressed on, until Claude Code reports it. */
  submitted: Outgoing | undefined;
  typing = false;
  /** The user has pressed a key that the screen is not known to show yet. */
  private keyed = false;
  private keyTimer: NodeJS.Timeout | undefined;
  /** A prompt that was typed when a dialog came between it and its Enter. */
  private left: Outgoing | undefined;

  constructor(
    private readonly screen: Screen,
    private readonly program: Program,
    private readonly changes: Changes,
    /** Whether Claude Code is between turns, with no dialog open. */
    private readonly idle: () => boolean,
  ) {}

  /** Why no prompt can be typed now, as a next step for the user. */
  get obstacle(): string | undefined {
    const box = readInputBox(this.screen);
    if (!box) return 'Claude Code does not show its input box. Close what is open in its terminal.';
    if (box.empty || !box.stashed || (this.left && holds(box, this.left.text))) return undefined;
    return 'The terminal holds a draft, and another one is stashed. Send or clear one, so that neither is lost.';
  }

  get ready(): boolean {
    return this.idle() && !this.typing && !this.keyTimer && !this.obstacle;
  }

  get keyIsRecent(): boolean {
    return this.keyTimer !== undefined;
  }

  keyPressed(): void {
    this.keyed = true;
    clearTimeout(this.keyTimer);
    this.keyTimer = setTimeout(() => {
      this.keyTimer = undefined;
      this.changes.notify();
    }, KEY_SHOWS_WITHIN);
  }

  async send(prompt: Outgoing): Promise<Delivery> {
    if (!this.ready) return 'busy';
    return this.alone(async () => {
      if (await this.type(prompt)) return this.submit(prompt);
      // The end of a background task starts a turn at any moment.
      return this.idle() ? 'later' : 'busy';
    });
  }

  /** Whether a prompt that an earlier host was typing still stands in the box, and so lacks only its Enter. */
  async unsent(prompt: Outgoing): Promise<boolean> {
    if (!this.idle() || !readInputBox(this.screen) || !(await this.alone(() => this.catchUp()))) return false;
    this.left = this.idle() && holds(readInputBox(this.screen), prompt.text) ? prompt : undefined;
    return this.left !== undefined;
  }

  /** Presses a key that changes `value`, at most `times` times, until that is `wanted`. */
  async cycle(key: string, value: () => string | undefined, wanted: string, times: number): Promise<boolean> {
    await this.alone(async () => {
      for (let left = times; left && value() !== wanted && this.idle() && readInputBox(this.screen); left--) {
        const before = value();
        this.program.write(key);
        if (!(await this.changes.until(() => value() !== before, SCREEN_WITHIN))) return;
      }
    });
    return value() === wanted;
  }

  /** The user's own keys would land in the middle of Baton's. */
  private async alone<T>(type: () => Promise<T>): Promise<T> {
    const release = this.screen.holdKeys();
    this.typing = true;
    try {
      return await type();
    } finally {
      this.typing = false;
      this.submitted = undefined;
      release();
    }
  }

  /** Types a mark and takes it back. Once the box has shown it, it shows all earlier keys too, however slow the machine. */
  private async catchUp(): Promise<boolean> {
    const marks = () => readInputBox(this.screen)?.text.split(MARK).length;
    const before = marks();
    this.keyed = false;
    this.program.write(paste(MARK));
    // The box is gone for a moment while Claude Code redraws, and may come back without the keys.
    await this.changes.until(() => (marks() ?? before) !== before || !this.idle(), RECEIPT_WITHIN);
    const marked = marks();
    if (marked === undefined || marked === before) return false;
    this.program.write(BACKSPACE);
    return this.changes.until(() => (marks() ?? marked) < marked, RECEIPT_WITHIN);
  }

  /** Resolves to whether the prompt stands in the box, alone, with nothing in the way of Enter. */
  private async type(prompt: Outgoing): Promise<boolean> {
    const box = () => readInputBox(this.screen);
    const there = () => holds(box(), prompt.text);
    if (this.keyed && !((await this.catchUp()) && this.idle() && !this.obstacle)) return false;
    // It is there already after a dialog came between, or when an interrupt has put the same text back.
    if (there() && (this.left?.id === prompt.id || !(box()?.scrolled || prompt.images.length))) return true;
    if (!box()?.empty) {
      // Claude Code gives the draft back after the next prompt.
      this.program.write(STASH);
      if (!(await this.changes.until(() => box()?.empty === true, SCREEN_WITHIN)) || !this.idle()) return false;
    }
    for (const { path } of prompt.images) {
      // A path that is pasted alone becomes an attachment, a moment later.
      const before = box()?.text;
      this.program.write(paste(plain(path)));
      const attached = () => box()?.text !== before && /#\d+\]$/.test(box()?.text ?? '');
      if (!(await this.changes.until(attached, SCREEN_WITHIN)) && !box()) return false;
    }
    this.program.write(keysFor(prompt.text, this.screen.size.rows));
    this.left = prompt;
    await this.changes.until(() => !box()?.empty, SCREEN_WITHIN);
    // Some text shows in another form, such as an image's path, so a box that has stopped changing will do.
    for (let shown; box() && !there() && shown !== (shown = box()?.text);)
      await this.changes.until(there, SETTLED_AFTER);
    // Text that came into the box just before would go as part of the prompt. The next try stashes it.
    return this.idle() && box()?.empty === false && !follows(box(), prompt.text);
  }

  private async submit(prompt: Outgoing): Promise<Delivery> {
    const before = readInputBox(this.screen)?.text;
    const taken = () => COMMAND.test(plain(prompt.text)) && readInputBox(this.screen)?.text !== before;
    this.left = undefined;
    this.submitted = prompt;
    this.program.write('\r');
    const reported = () => !this.submitted || taken();
    // Claude Code takes invisible characters out of a prompt, and then wants Enter once more.
    const reviewing = () => this.idle() && readInputBox(this.screen)?.reviewing === true;
    await this.changes.until(() => reported() || reviewing(), RECEIPT_WITHIN);
    if (!reported() && reviewing()) this.program.write('\r');
    return (await this.changes.until(reported, SCREEN_WITHIN)) ? 'delivered' : 'unconfirmed';
  }
}
