import { basename, join } from 'node:path';
import type { Details, Usage } from '../../protocol/timeline';
import { entriesOf } from '../../system/files';
import type { Launch } from '../adapter';
import { askOffer, MODES, NO_OFFER, settingsOf } from './choices';
import { homeOf, readJson } from './home';

/** How long Remote Control gets to come up with its link. */
const LINK_WITHIN = 10_000;

const LIMITS: Record<string, string> = { five_hour: '5 hours', seven_day: '7 days' };
const STATES = { in_progress: 'active', completed: 'done' } as const;

/** What Claude Code gives its status line. */
export interface Status {
  model?: { id?: string };
  effort?: { level?: string };
  cost?: { total_cost_usd?: number };
  context_window?: { total_input_tokens?: number; total_output_tokens?: number; used_percentage?: number | null };
  rate_limits?: Record<string, { used_percentage: number; resets_at?: number }>;
}

export interface Todo {
  id?: string;
  subject?: string;
  content?: string;
  status?: string;
}

export const todosOf = (todos: Todo[]): Details['todos'] =>
  todos
    .filter(({ status }) => status !== 'deleted')
    .map(({ subject, content, status }) => ({
      text: String(subject ?? content),
      state: STATES[status as keyof typeof STATES] ?? 'pending',
    }));

/** The folder in which the task tools keep a conversation's list. */
export const tasksOf = (transcript: string) => join(homeOf(transcript), 'tasks', basename(transcript, '.jsonl'));

export function readTasks(folder: string): Details['todos'] {
  const tasks = entriesOf(folder, '.json').flatMap((file) => readJson<Todo>(file) ?? []);
  return todosOf(tasks.sort((a, b) => Number(a.id) - Number(b.id)));
}

/** Reports what stands beside the conversation: settings, commands, usage and the Remote Control link. */
export class Gauges {
  private readonly values: Record<string, string | undefined>;
  private offer = NO_OFFER;
  private modelId: string | undefined;
  private limits: Usage['limits'];
  private linkTimer: NodeJS.Timeout | undefined;
  private over = false;

  constructor(private readonly launch: Launch) {
    const remote = launch.args.some((arg) => /^--(remote-control|rc)(=|$)/.test(arg)) ? 'on' : undefined;
    this.values = { remote, ...launch.settings };
    launch.report.details({ remote: null });
    this.publish();
  }

  get mode(): string | undefined {
    return this.values['mode'];
  }

  /** When the limit that is used up is lifted. */
  get resetsAt(): number | null {
    return this.limits?.toSorted((a, b) => b.usedPercent - a.usedPercent)[0]?.resetsAt ?? null;
  }

  /** Claude Code has reached its prompt, so the user trusts the folder. */
  async started(): Promise<void> {
    const { launch } = this;
    if (this.values['remote'] === 'on') this.linkTimer = setTimeout(() => this.linked(null), LINK_WITHIN);
    this.offer = await askOffer(launch, launch.cwd);
    if (this.over) return;
    launch.report.details({ commands: this.offer.commands });
    this.publish();
  }

  linked(url: string | null): void {
    clearTimeout(this.linkTimer);
    this.launch.report.details({ remote: { url } });
  }

  status({ model, effort, cost, context_window: context, rate_limits: limits }: Status): void {
    this.modelId = model?.id;
    this.values['effort'] = effort?.level;
    this.limits =
      limits &&
      Object.entries(limits).map(([name, { used_percentage, resets_at }]) => ({
        label: LIMITS[name] ?? name,
        usedPercent: used_percentage,
        resetsAt: resets_at ? resets_at * 1000 : null,
      }));
    const usage: Usage = {
      inputTokens: context?.total_input_tokens,
      outputTokens: context?.total_output_tokens,
      contextLeft: typeof context?.used_percentage === 'number' ? 100 - context.used_percentage : undefined,
      cost: cost?.total_cost_usd,
      limits: this.limits,
    };
    this.launch.report.details({ usage });
    this.publish();
  }

  setMode(mode: string | undefined): void {
    if (!mode || mode === this.mode) return;
    this.values['mode'] = mode;
    this.publish();
  }

  /** Shift+Tab fires no hook, so only the footer tells. */
  readMode(): void {
    const { screen } = this.launch;
    const footer = screen.rows().slice(screen.cursor.y + 1);
    this.setMode(MODES.find(({ shown }) => footer.some((row) => row.slice(0, 32).includes(shown)))?.value);
  }

  end(): void {
    this.over = true;
    clearTimeout(this.linkTimer);
  }

  private publish(): void {
    const running = this.offer.models.filter(({ resolvedModel }) => resolvedModel === this.modelId);
    const chosen = running.find(({ value }) => value === this.values['model']) ?? running.at(-1);
    const model = chosen?.value ?? this.modelId ?? this.values['model'];
    this.launch.report.details({ settings: settingsOf(this.offer, { ...this.values, model }) });
  }
}
