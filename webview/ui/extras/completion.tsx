import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { mentionOf } from '../../../src/protocol/envelope';
import { isLive, type Overview } from '../../../src/protocol/overview';
import type { Details } from '../../../src/protocol/timeline';
import type { Composing } from '../composer';
import { isComposing } from '../field';
import { useSurface } from '../surface';
import { keepFocus } from './parts';

const MOST = 30;

interface Offer {
  name: string;
  detail: string;
  /** What replaces the word. */
  text: string;
}

function fileOffer(path: string): Offer {
  const [, folder = '', name = path] = /^(.*\/)?([^/]+\/?)$/.exec(path) ?? [];
  if (/\s/.test(path)) return { name, detail: folder, text: `@"${path}" ` };
  // A folder stays open, for what is in it.
  return { name, detail: folder, text: path.endsWith('/') ? `@${path}` : `@${path} ` };
}

/** The sessions that this one's agent can write to. */
function agentOffers({ sessions, agents, links = [] }: Overview, own: string): Offer[] {
  const offer = (name: string, detail: string) => ({ name: `@${name}`, detail, text: `${mentionOf(name)} ` });
  const here = sessions.flatMap((session) => {
    const { id, name, title, can } = session;
    const agent = agents.find((each) => each.id === session.agent);
    if (id === own || !agent?.chat || !isLive(session) || can.outside) return [];
    return offer(name, [agent.label, title].filter(Boolean).join(' · '));
  });
  return [...here, ...links.flatMap((link) => link.agents.map((name) => offer(name, link.online ? '' : 'Offline')))];
}

/** Offers the agent's commands after a leading `/`, and other sessions and the project's files after an `@`. */
export function Completion({ session, draft, input }: Composing) {
  const { client } = useSurface();
  const text = draft.text.value;
  const [, caretMoved] = useState(0);
  const [found, setFound] = useState<{ query: string; paths: string[] }>();
  const [known, setKnown] = useState<Details['commands']>([]);
  const [dismissed, dismiss] = useState<string>();
  const [index, setIndex] = useState(0);
  const list = useRef<HTMLDivElement>(null);

  const box = input.current;
  const caret = box?.value === text ? box.selectionStart : text.length;
  const before = text.slice(Math.max(0, caret - 500), caret);
  const word = dismissed === text ? '' : (/^\/\S*$|(?<=^|\s)@[^\s"]*$/.exec(before)?.[0] ?? '');
  const query = word.slice(1);

  useEffect(() => {
    setIndex(0);
    if (word[0] !== '@') return setFound(undefined);
    let current = true;
    // Without the host there is nothing to offer, and the banner says why.
    void client
      .call('files', { session: session.id, query })
      .catch(() => [])
      .then((paths) => current && setFound({ query, paths }));
    return () => void (current = false);
  }, [word]);

  // An agent that has only just started names its commands a moment later.
  useEffect(() => {
    if (word[0] === '/') client.call('slashCommands', { session: session.id }).then(setKnown, () => {});
  }, [word[0], !known.length && word, session.status]);

  const at = (name: string) => name.toLowerCase().indexOf(query.toLowerCase());
  const commands = (word[0] === '/' ? known : [])
    .filter(({ name }) => at(name) >= 0)
    .sort((a, b) => at(a.name) - at(b.name) || Number(b.name === query) - Number(a.name === query))
    .map(({ name, description }) => ({ name: `/${name}`, detail: description, text: `/${name} ` }));
  const overview = word[0] === '@' ? client.overview.value : undefined;
  const others = overview ? agentOffers(overview, session.id).filter(({ name }) => at(name.slice(1)) === 0) : [];
  const offers = (word[0] === '@' ? [...others, ...(found?.paths.map(fileOffer) ?? [])] : commands).slice(0, MOST);

  const accept = (offer: Offer) => {
    box?.focus();
    box?.setRangeText(offer.text, caret - word.length, caret, 'end');
    if (box) draft.text.value = box.value;
  };

  useLayoutEffect(() => {
    const ended = new AbortController();
    const { signal } = ended;
    const onKey = (event: KeyboardEvent) => {
      const offer = offers[index];
      if (!offer || isComposing(event) || event.shiftKey) return;
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      // Enter after a word that is complete sends it.
      const takes = event.key === 'Tab' || (event.key === 'Enter' && offer.text.trim() !== word);
      if (step) setIndex((index + step + offers.length) % offers.length);
      else if (event.key === 'Escape') dismiss(text);
      else if (!takes) return;
      else if (word[0] === '/' || others.includes(offer) || found?.query === query) accept(offer);
      event.preventDefault();
      event.stopImmediatePropagation();
    };
    input.current?.addEventListener('keydown', onKey, { signal, capture: true });
    document.addEventListener('selectionchange', () => caretMoved(input.current?.selectionStart ?? 0), { signal });
    return () => ended.abort();
  });
  useLayoutEffect(() => void list.current?.children[index]?.scrollIntoView({ block: 'nearest' }), [index]);

  if (!offers.length) return null;
  return (
    <div class="popover" ref={list} role="listbox" aria-label="Suggestions" tabIndex={0} onMouseDown={keepFocus}>
      {offers.map((offer, n) => (
        <div class="entry-line offer" role="option" aria-selected={n === index} onClick={() => accept(offer)}>
          <b>{offer.name}</b> <small>{offer.detail}</small>
        </div>
      ))}
    </div>
  );
}
