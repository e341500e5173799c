import { Problem } from '../protocol/errors';
import type { Session } from '../protocol/overview';
import { fold, oneLine } from '../protocol/text';

type Named = Pick<Session, 'id' | 'name'>;

const holderOf = (name: string, sessions: Named[]) =>
  sessions.find((session) => [session.name, session.id].map(fold).includes(fold(name)));

/** The name that the user wants for the session `id`, made fit for one line, if no other session has it. */
export function checkName(wanted: string, id: string, sessions: Named[]): string {
  const name = oneLine(wanted);
  if (!name) throw new Problem('A name cannot be empty.');
  const holder = holderOf(name, sessions);
  if (holder && holder.id !== id) throw new Problem(`A session is named "${name}" already. Choose another name.`);
  return name;
}

export function freeName(base: string, sessions: Named[]): string {
  let name = base;
  for (let number = 2; holderOf(name, sessions); number++) name = `${base}-${number}`;
  return name;
}
