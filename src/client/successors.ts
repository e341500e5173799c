import type { Diagnosis } from '../protocol/commands';
import type { Agent, Session } from '../protocol/overview';

export const NO_SUCCESSOR = 'No other agent is installed. Install one under Agents.';

/** The installed agents and the profiles that can take a session's work over. */
export const successorsOf = (session: Session, agents: Agent[], found: Diagnosis[]) =>
  agents
    .filter(({ id, chat, enabled }) => chat && enabled && found.some((each) => each.id === id && each.path))
    .flatMap(({ id: agent, label, profiles }) => [
      ...(agent === session.agent ? [] : [{ agent, label, profile: undefined }]),
      ...profiles.map((profile) => ({ agent, label: `${label} · ${profile}`, profile })),
    ]);
