// The way into the app: by a link, by a code, or as a phone that is paired already.
import { signal } from '@preact/signals';
import type { Client } from '../../src/client/client';
import { messageOf } from '../../src/protocol/errors';
import { resumeAnswers } from '../ui/answers';
import { connect, isUnreachable, pairByLink, type Paired } from './connect';
import type { Machine } from './machines';
import { push, replace } from './route';

export type Stage =
  | { name: 'unpaired'; error?: string; retry?(): void }
  | { name: 'pairing' }
  | { name: 'paired'; machine: Machine; client: Client };

export const stage = signal<Stage>({ name: 'unpaired' });

function leave(next: Stage): void {
  const last = stage.peek();
  if (last.name === 'paired') last.client.close();
  if (next.name === 'paired') resumeAnswers(next.client);
  stage.value = next;
}

export function enter(machine: Machine | undefined): void {
  leave(machine ? { name: 'paired', machine, client: connect(machine) } : { name: 'unpaired' });
}

/** The list of sessions goes under the one that the link names, for the back button. */
export function land({ machine, client, session }: Paired): void {
  replace({});
  if (session) push({ session });
  leave({ name: 'paired', machine, client });
}

export async function openLink(link: string): Promise<void> {
  leave({ name: 'pairing' });
  try {
    land(await pairByLink(link));
  } catch (error) {
    const retry = isUnreachable(error) ? () => void openLink(link) : undefined;
    leave({ name: 'unpaired', error: messageOf(error), retry });
  }
}
