import * as v from 'valibot';
import type { Args } from '../../protocol/commands';
import { ANSWERS, type Announcement, type Ask, type Question, type Questions, type Reply } from '../../protocol/desk';
import { Problem } from '../../protocol/errors';
import { isWithin } from '../../system/within';

/** The connection of an editor window. */
export interface Line {
  ask(message: Ask): void;
  gone: AbortSignal;
}

export interface Window extends Announcement {
  line: Line;
}

interface Waiter {
  line: Line;
  answer(value: unknown): void;
  end(error?: unknown): void;
}

/** The editor windows that have announced themselves, and the host's calls to them. */
export class Windows {
  private readonly windows = new Map<Line, Window>();
  private readonly waiters = new Map<number, Waiter>();
  private nextId = 1;

  constructor(private readonly changed: () => void) {}

  get unsaved(): string[] {
    return [...new Set([...this.windows.values()].flatMap(({ unsaved }) => unsaved))];
  }

  announce(line: Line, announcement: Announcement): void {
    if (line.gone.aborted) return;
    if (!this.windows.has(line)) line.gone.addEventListener('abort', () => this.leave(line));
    this.windows.set(line, { ...announcement, line });
    this.changed();
  }

  /** A window that has this folder open, or else a part of it. */
  find(folder: string, ability: 'diagnostics' | 'tasks'): Window | undefined {
    const able = [...this.windows.values()].filter(({ can }) => can.includes(ability));
    const having = (fits: (own: string) => boolean) => able.find(({ folders }) => folders.some(fits));
    return (
      having((own) => own === folder) ??
      having((own) => isWithin(own, folder)) ??
      having((own) => isWithin(folder, own))
    );
  }

  /** Hands each answer to `onAnswer` until the last. When `deadline` aborts, the window is told to stop. */
  ask<Q extends Question>(
    { line }: Window,
    question: Q,
    args: Questions[Q],
    deadline: AbortSignal,
    onAnswer: (reply: Reply<Q>) => void,
  ): Promise<void> {
    const id = this.nextId++;
    return new Promise((resolve, reject) => {
      const giveUp = () => {
        line.ask({ t: 'ask', id });
        end(new Problem('The editor did not answer in time.', 'late'));
      };
      const end = (error?: unknown) => {
        this.waiters.delete(id);
        deadline.removeEventListener('abort', giveUp);
        if (error) reject(error);
        else resolve();
      };
      if (line.gone.aborted) return end(closed());
      if (deadline.aborted) return giveUp();
      deadline.addEventListener('abort', giveUp);
      this.waiters.set(id, { line, end, answer: (value) => onAnswer(v.parse(ANSWERS[question], value)) });
      line.ask({ t: 'ask', id, question, args } as Ask);
    });
  }

  async askOnce<Q extends Question>(window: Window, question: Q, args: Questions[Q], ms: number): Promise<Reply<Q>> {
    let reply: Reply<Q> | undefined;
    await this.ask(window, question, args, AbortSignal.timeout(ms), (value) => (reply = value));
    if (!reply) throw new Problem('The editor gave no answer.');
    return reply;
  }

  tell(line: Line, { ask, value, done, error }: Args<'tell'>): void {
    const waiter = this.waiters.get(ask);
    if (waiter?.line !== line) return;
    try {
      if (error !== undefined) throw new Problem(error);
      if (value !== undefined) waiter.answer(value);
      if (done) waiter.end();
    } catch (failure) {
      waiter.end(failure);
    }
  }

  private leave(line: Line): void {
    this.windows.delete(line);
    for (const waiter of this.waiters.values()) if (waiter.line === line) waiter.end(closed());
    this.changed();
  }
}

const closed = () => new Problem('The editor window was closed.');
