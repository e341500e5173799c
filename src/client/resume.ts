import { messageOf } from '../protocol/errors';
import type { Overview, Session } from '../protocol/overview';

/** The sessions for "Resume all". Undefined while the host still tries to adopt one, which may prove to be cut off. */
export function cutOffIn({ sessions }: Overview): Session[] | undefined {
  const adopting = sessions.some(({ durable, status }) => durable && status === 'starting');
  return adopting ? undefined : sessions.filter(({ cutOff }) => cutOff);
}

/** One at a time, to spare a machine that has just booted. A session that fails holds up no other. */
export async function resumeEach(
  sessions: Session[],
  resume: (target: { session: string; launch: string }) => Promise<unknown>,
): Promise<{ resumed: Session[]; failures: string[] }> {
  const resumed: Session[] = [];
  const failures: string[] = [];
  for (const session of sessions) {
    await resume({ session: session.id, launch: session.launch }).then(
      () => resumed.push(session),
      (error: unknown) => failures.push(`${session.name}: ${messageOf(error)}`),
    );
  }
  return { resumed, failures };
}
