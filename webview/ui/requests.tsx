import { Fragment, type ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Session } from '../../src/protocol/overview';
import { receipts } from './answers';
import { Card, type CardProps } from './card';

/** When cards come or go, a tap that was aimed at what stood there before must not answer one. */
const SETTLE = 400;

/** These sessions' open requests, and those just answered here, oldest first. */
export function cardsOf(sessions: Session[]): CardProps[] {
  const cards = sessions.flatMap(({ id: session, requests }) => {
    const own = receipts.value.filter((receipt) => receipt.session === session);
    const gone = own.map(({ request }) => request).filter(({ id }) => !requests.some((open) => open.id === id));
    return [...gone, ...requests].map((request) => ({
      session,
      request,
      closed: gone.includes(request),
      receipt: own.find((receipt) => receipt.request.id === request.id),
    }));
  });
  return cards.sort((a, b) => a.request.at - b.request.at || a.request.id.localeCompare(b.request.id));
}

const keyOf = ({ session, request }: CardProps) => `${session} ${request.id}`;

export interface RequestsProps {
  cards: CardProps[];
  origin?(card: CardProps): ComponentChildren;
  /** Gives a card the surface of its own machine. */
  around?(session: string, card: ComponentChildren): ComponentChildren;
}

export function Requests({ cards, origin, around = (_, card) => card }: RequestsProps) {
  const list = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    list.current?.animate({ pointerEvents: ['none', 'none'] }, SETTLE);
  }, [cards.map(keyOf).join()]);
  if (!cards.length) return null;
  return (
    <div class="requests" ref={list}>
      {cards.map((card) => (
        <Fragment key={keyOf(card)}>{around(card.session, <Card {...card} origin={origin?.(card)} />)}</Fragment>
      ))}
    </div>
  );
}
