import { signal, type Signal } from '@preact/signals';
import type { Place } from './follow';
import type { Surface } from './surface';

export interface Attachment {
  key: string;
  name: string;
  /** The upload's id, once the host has all of it. */
  id?: string;
  /** A small picture, as a data URL. */
  preview?: string;
  error?: string;
}

/** On a line of a diff or a file. With `old`, the line was removed, and has its number from before. */
export interface LineComment {
  path: string;
  line: number;
  old?: boolean;
  code: string;
  text: string;
}

interface Stored {
  text?: string;
  files?: Attachment[];
  place?: Place;
  comments?: LineComment[];
  /** The message of a commit. */
  commit?: string;
}

const drafts = new WeakMap<Surface['client'], Map<string, Draft>>();

/** What the user has not sent to a session yet, and where they were reading. It outlives the view and the app. */
export class Draft {
  readonly text: Signal<string>;
  readonly files: Signal<Attachment[]>;

  private constructor(
    readonly surface: Surface,
    readonly session: string,
  ) {
    const { text = '', files = [] } = this.read();
    this.text = signal(text);
    this.files = signal(files);
    this.text.subscribe((next) => this.save({ text: next || undefined }));
    this.files.subscribe((next) => this.save({ files: next.length ? next : undefined }));
  }

  /** One for each session, so that an upload goes on while another session is shown. */
  static of(surface: Surface, session: string): Draft {
    const known = drafts.get(surface.client) ?? new Map<string, Draft>();
    const draft = known.get(session) ?? new Draft(surface, session);
    drafts.set(surface.client, known.set(session, draft));
    return draft;
  }

  read(): Stored {
    const stored = this.surface.drafts.get(this.session);
    try {
      return { ...(JSON.parse(stored) as Stored) };
    } catch {
      return { text: stored || undefined };
    }
  }

  /** Leaves the other parts as they are stored, since another tab may have changed them. */
  save(parts: Stored): void {
    const json = JSON.stringify({ ...this.read(), ...parts });
    this.surface.drafts.set(this.session, json === '{}' ? '' : json);
  }

  /** Takes back a prompt that was not sent. */
  restore(text: string, uploads: string[] = []): void {
    this.text.value = [this.text.peek(), text].filter(Boolean).join('\n\n');
    this.files.value = [...this.files.peek(), ...uploads.map((id) => ({ key: id, id, name: 'File' }))];
  }
}
