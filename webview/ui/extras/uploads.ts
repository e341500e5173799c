import { signal } from '@preact/signals';
import { createStore, del, get, set, type UseStore } from 'idb-keyval';
import { upload } from '../../../src/client/upload';
import { messageOf, Problem } from '../../../src/protocol/errors';
import { randomId } from '../../../src/protocol/ids';
import { MAX_FILES, MAX_UPLOAD, UPLOAD_TOO_LARGE } from '../../../src/protocol/limits';
import type { Attachment, Draft } from '../draft';
import { prepare } from './photo';

interface Content {
  name: string;
  bytes: Uint8Array;
}

/** Takes a draft's attachments to the host. Until it has one, the bytes wait in the browser's storage. */
class Uploads {
  /** From 0 to 1, by the attachment's key. */
  readonly progress = signal<Record<string, number>>({});
  private readonly running = new Map<string, AbortController>();

  constructor(private readonly draft: Draft) {
    for (const { key, id, error, name } of draft.files.peek()) {
      if (id || error) continue;
      void this.send(key, async () => {
        const content = await this.stored((store) => get<Content>(key, store));
        if (!content) throw new Problem(`${name} was lost when the app closed. Add it again.`);
        return content;
      });
    }
  }

  add(files: File[]): void {
    const { draft } = this;
    if (draft.files.peek().length + files.length > MAX_FILES) {
      throw new Problem(`A message can have at most ${MAX_FILES} files. Send the others in the next one.`);
    }
    for (const given of files) {
      const key = randomId();
      draft.files.value = [...draft.files.peek(), { key, name: given.name }];
      void this.send(key, async () => {
        const { file, preview } = await prepare(given);
        if (file.size > MAX_UPLOAD) throw new Problem(UPLOAD_TOO_LARGE);
        const content = { name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) };
        await this.stored((store) => set(key, content, store));
        this.update(key, { name: file.name, preview });
        return content;
      });
    }
  }

  remove(key: string): void {
    this.running.get(key)?.abort();
    this.draft.files.value = this.draft.files.peek().filter((file) => file.key !== key);
  }

  private async send(key: string, read: () => Promise<Content>): Promise<void> {
    const { surface, session } = this.draft;
    const cancel = new AbortController();
    const report = (received: number, size: number) =>
      (this.progress.value = { ...this.progress.peek(), [key]: received / (size || 1) });
    this.running.set(key, cancel);
    try {
      const { id } = await upload(surface.client, { session, ...(await read()) }, report, cancel.signal);
      this.update(key, { id });
    } catch (error) {
      this.update(key, { error: messageOf(error) });
    }
    this.running.delete(key);
    await this.stored((store) => del(key, store));
  }

  private update(key: string, values: Partial<Attachment>): void {
    const { files } = this.draft;
    files.value = files.peek().map((file) => (file.key === key ? { ...file, ...values } : file));
  }

  /** Where storage is blocked or full, the upload goes on from memory. */
  private async stored<T>(action: (store: UseStore) => Promise<T>): Promise<T | undefined> {
    const { database } = this.draft.surface;
    if (!database) return undefined;
    try {
      const store = createStore(database, 'attachments');
      const result = await action(store);
      // An open database could not be deleted when its machine is forgotten.
      await store('readonly', ({ transaction }) => transaction.db.close());
      return result;
    } catch {
      return undefined;
    }
  }
}

const known = new WeakMap<Draft, Uploads>();

export function uploadsOf(draft: Draft): Uploads {
  const uploads = known.get(draft) ?? new Uploads(draft);
  known.set(draft, uploads);
  return uploads;
}
