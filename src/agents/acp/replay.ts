import type { SessionUpdate } from '@agentclientprotocol/sdk';
import { randomId } from '../../protocol/ids';
import { squeeze } from '../../protocol/text';
import type { Item } from '../../protocol/timeline';
import type { AcpRow } from './row';
import { textOf, Translator } from './translate';

/** The items of a conversation that an agent has replayed. */
export function replayed(updates: SessionUpdate[], cwd: string, { scaffolding, inlineNotices }: AcpRow): Item[] {
  const items = new Map<string, Item>();
  const put = (item: Item) => (items.set(item.id, item), item);
  const translator = new Translator({ put, show() {}, append() {} }, cwd);
  const endTurn = () => {
    if (inlineNotices) translator.splitRemark();
    translator.endTurn();
  };
  let prompt: { item: Item; id: string } | undefined;
  for (const update of updates) {
    if (update.sessionUpdate !== 'user_message_chunk' && update.sessionUpdate !== 'agent_message_chunk') {
      translator.read(update);
      continue;
    }
    const text = scaffolding ? textOf(update.content).replace(scaffolding, '') : textOf(update.content);
    if (update.sessionUpdate === 'agent_message_chunk') translator.read({ ...update, content: { type: 'text', text } });
    else if (prompt && prompt.id === update.messageId) prompt.item.text += text;
    else if (update.content.type === 'text' && text.trim()) {
      endTurn();
      translator.turn = randomId(4);
      prompt = { item: translator.add({ kind: 'user', text }), id: update.messageId ?? '' };
    }
  }
  endTurn();
  return [...items.values()];
}

function turnsOf(items: Iterable<Item>) {
  const turns: { id: string; prompt: string; answered: boolean }[] = [];
  for (const { id, kind, text } of items) {
    const last = turns.at(-1);
    if (kind === 'user') turns.push({ id, prompt: squeeze(text).slice(0, 1000), answered: false });
    else if (last && kind !== 'notice') last.answered = true;
  }
  return turns;
}

/**
 * The turns at the end of a replay that are not known yet. Ids change in a replay, and agents leave out turns that
 * failed and prompts that were commands, so the turns are matched in order by their prompts.
 */
export function unknownEnd(replay: Item[], known: Iterable<Item>): Item[] {
  let rest = turnsOf(known);
  let first: string | undefined;
  for (const { id, prompt, answered } of turnsOf(replay)) {
    const at = rest.findIndex((turn) => turn.prompt && prompt.startsWith(turn.prompt) && (turn.answered || !answered));
    rest = rest.slice(at + 1);
    first = at < 0 ? (first ?? id) : undefined;
  }
  return first ? replay.slice(replay.findIndex(({ id }) => id === first)) : [];
}
