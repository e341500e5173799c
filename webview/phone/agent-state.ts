import type { Diagnosis } from '../../src/protocol/commands';
import type { Agent } from '../../src/protocol/overview';

const SHELVES = ['Installed', 'Not installed', 'Off'] as const;

export function shelfOf(agent: Agent, diagnoses: Diagnosis[] = []): (typeof SHELVES)[number] {
  if (!agent.enabled) return 'Off';
  return diagnoses.find(({ id }) => id === agent.id)?.status === 'missing_binary' ? 'Not installed' : 'Installed';
}

/** The agents under their headings, those that can start first. */
export const shelves = (agents: Agent[], diagnoses?: Diagnosis[]) =>
  SHELVES.map((label) => ({ label, members: agents.filter((agent) => shelfOf(agent, diagnoses) === label) })).filter(
    ({ members }) => members.length,
  );
