import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Answer } from '../../protocol/commands';
import { randomId } from '../../protocol/ids';
import { plain } from '../../protocol/text';
import type { Item, Prompt } from '../../protocol/timeline';
import type { Adapter, AgentState, Delivery, Driver, Launch } from '../adapter';
import { Changes } from '../changes';
import { ItemLog, readItemLog } from '../item-log';
import * as script from './script';

const WORD_EVERY = 15;

/** Plays a script inside the host, with a small terminal UI of its own. */
class DemoDriver implements Driver {
  state: AgentState = { started: true, turn: null, requests: [] };
  readonly program: Driver['program'];
  private readonly changes = new Changes();
  private readonly log: ItemLog;
  private playing: AbortController | undefined;
  private chosen: string | undefined;
  private line = '';

  constructor(private readonly launch: Launch) {
    const { screen, report } = launch;
    this.log = new ItemLog(join(launch.storage, 'demo.jsonl'), report);
    this.log.open('demo');
    report.title('Scripted demo');
    const stopping = new AbortController();
    const exited = this.changes.until(() => stopping.signal.aborted && !this.playing, new AbortController().signal);
    this.program = {
      exited: exited.then(() => ({ code: 0 })),
      stop: async () => {
        screen.program = undefined;
        stopping.abort();
        this.interrupt();
        this.changes.notify();
        await exited;
      },
    };
    screen.program = { write: (keys) => this.typed(keys), resize: () => {} };
    this.print(`\x1b[1m${script.GREETING}\x1b[0m\n${script.HINT}\n\n❯ `);
  }

  async ready(signal: AbortSignal): Promise<void> {
    await this.changes.until(() => !this.playing, signal);
  }

  async send({ text, by }: Pick<Prompt, 'text'> & { by?: string }): Promise<Delivery> {
    if (this.playing) return 'later';
    const { signal } = (this.playing = new AbortController());
    this.set({ turn: randomId(4) });
    this.print(`\r\x1b[K❯ ${plain(text)}\n\n`);
    this.store({ kind: 'user', text, by });
    void this.play(signal)
      .catch(() => this.store({ kind: 'notice', text: 'Interrupted' }))
      .finally(() => {
        this.print(`${signal.aborted ? '\nInterrupted\n\n' : ''}❯ ${this.line}`);
        this.playing = undefined;
        this.set({ turn: null, requests: [] });
      });
    return 'delivered';
  }

  interrupt(): void {
    this.playing?.abort();
  }

  async answer(request: string, { option }: Answer): Promise<boolean> {
    if (this.state.requests[0]?.id !== request) return false;
    this.chosen = option;
    this.set({ requests: [] });
    return true;
  }

  private async play(signal: AbortSignal): Promise<void> {
    this.store({ kind: 'thinking', text: script.THINKING });
    await this.say(script.OPENING, signal);
    this.store({ kind: 'tool', text: 'Edit greet.ts', tool: script.EDIT });
    const tool = { name: 'Bash', input: script.COMMAND };
    const call = this.store({ kind: 'tool', text: `Bash ${script.COMMAND}`, tool: { ...tool, state: 'running' } });
    this.print(`● Edit greet.ts\n\n\x1b[33mRun \x1b[1m${script.COMMAND}\x1b[22m? y to allow, n to deny\x1b[0m `);
    this.chosen = undefined;
    this.set({ requests: [{ ...script.APPROVAL, id: randomId(4), at: Date.now(), item: call.id }] });
    const answered = await this.changes.until(() => this.chosen !== undefined, signal);
    const allowed = this.chosen === 'allow';
    const result = allowed ? ({ state: 'done', output: script.OUTPUT } as const) : undefined;
    this.store({ ...call, tool: { ...tool, state: answered ? 'denied' : 'stopped', ...result } });
    signal.throwIfAborted();
    this.print(allowed ? `allowed\n${script.OUTPUT}\n\n` : 'denied\n\n');
    await this.say(allowed ? script.ALLOWED : script.DENIED, signal);
  }

  private async say(text: string, signal: AbortSignal): Promise<void> {
    const { report } = this.launch;
    const id = randomId();
    report.timeline({ type: 'put', item: { id, kind: 'assistant', text: '', turn: this.state.turn ?? '' } });
    this.print('● ');
    let said = '';
    try {
      for (const word of text.split(/(?<=\s)/)) {
        report.timeline({ type: 'append', id, text: word });
        this.print(word.replace(/[*`]/g, ''));
        said += word;
        await sleep(WORD_EVERY, undefined, { signal });
      }
    } finally {
      this.print('\n\n');
      this.store({ id, kind: 'assistant', text: said });
    }
  }

  private typed(keys: string): void {
    for (const key of keys.replace(/\x1b(\[[0-?]*[@-~]|O.)/g, '')) {
      const request = this.state.requests[0];
      if (request && /[yn]/i.test(key)) void this.answer(request.id, { option: /y/i.test(key) ? 'allow' : 'deny' });
      else if (this.playing && (key === '\x1b' || key === '\x03')) {
        this.launch.report.interrupted();
        this.interrupt();
      } else if (!this.playing) this.edit(key);
    }
  }

  private edit(key: string): void {
    const { line } = this;
    if (key === '\r') this.line = '';
    else this.line = key === '\x7f' ? line.replace(/.$/u, '') : line + plain(key);
    if (key === '\r' && line.trim()) void this.send({ text: line });
    else this.print(`\r\x1b[K❯ ${this.line}`);
  }

  private store(fields: Omit<Item, 'id' | 'turn'> & { id?: string }): Item {
    return this.log.put({ id: randomId(), turn: this.state.turn ?? '', ...fields });
  }

  private print(text: string): void {
    this.launch.screen.write(text.replaceAll('\n', '\r\n'));
  }

  private set(state: Partial<AgentState>): void {
    this.state = { ...this.state, ...state };
    this.changes.notify();
    this.launch.report.changed();
  }
}

export const demo: Adapter = {
  start: async (launch) => new DemoDriver(launch),
  history: ({ path }) => readItemLog(path),
};
