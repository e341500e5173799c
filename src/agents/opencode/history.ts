import { isDeepStrictEqual } from 'node:util';
import type { Item, Page } from '../../protocol/timeline';
import { watchFile } from '../../system/watch';
import type { Conversation, History, Setup } from '../adapter';
import { clip, placeOf } from '../transcript';
import { readPage, settle } from './page';
import { readMessages } from './store';
import { Translator } from './translate';

/** A busy store is read again this often, in milliseconds. */
const PACE = 250;
const CURSOR = /^\d{1,15}\.\d{3}$/;

/** A conversation in OpenCode's database. */
export class OpenCodeHistory implements History {
  constructor(
    private readonly conversation: Conversation,
    private readonly setup: Setup,
  ) {}

  async page(before?: string): Promise<Page> {
    const end = before === undefined ? Number.MAX_SAFE_INTEGER : placeOf(before, CURSOR);
    const { items, older } = await this.read(end);
    const within = items.filter(({ cursor }) => Number(cursor) < end);
    return { items: settle(within, before !== undefined).map(clip), older };
  }

  async item(cursor: string, id: string): Promise<Item | undefined> {
    return (await this.read(placeOf(cursor, CURSOR), id)).items.find((item) => item.id === id);
  }

  async watch(put: (item: Item) => void): Promise<{ page: Page; stop(): void }> {
    const { path } = this.conversation;
    let timer: NodeJS.Timeout | undefined;
    let stopped = false;
    const page = await this.page();
    let shown = page.items;
    let reading = Promise.resolve();
    const refresh = async () => {
      timer = undefined;
      const { items } = await this.page();
      const known = new Map(shown.map((item) => [item.id, item]));
      const first = Number(shown[0]?.cursor ?? 0);
      const news = items.filter((item) => Number(item.cursor) >= first && !isDeepStrictEqual(item, known.get(item.id)));
      if (!stopped) news.forEach(put);
      shown = items;
    };
    // A read that fails is made up for by the next.
    const changed = () => (timer ??= setTimeout(() => (reading = reading.then(refresh).catch(() => {})), PACE));
    // Reading touches the shared-memory file, so that one must not count.
    const unwatch = watchFile(`${path}-wal`, changed);
    changed();
    return { page, stop: () => ((stopped = true), clearTimeout(timer), unwatch()) };
  }

  private async read(until: number, whole?: string): Promise<Page> {
    const { id, path } = this.conversation;
    const read = (session: string, limit: number) => readMessages(this.setup, path, { session, limit, until, whole });
    const { messages, older } = await readPage(read, id);
    const translator = new Translator(id);
    return { items: messages.flatMap((message) => translator.read(message)), older };
  }
}
