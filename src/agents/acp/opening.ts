import type { AgentCapabilities } from '@agentclientprotocol/sdk';
import { Problem } from '../../protocol/errors';
import type { Launch } from '../adapter';
import { causeOf, isSignedOut } from './errors';
import type { Offer } from './settings';
import type { Wire } from './wire';

export type Opened = Offer & { sessionId: string };

/** Takes up the conversation `sessionId` where the agent can, and else starts a new one. */
export async function openSession(
  wire: Wire,
  can: AgentCapabilities,
  { cwd, mcp }: Pick<Launch, 'cwd' | 'mcp'>,
  sessionId?: string,
): Promise<Opened> {
  const headers = [{ name: 'Authorization', value: `Bearer ${mcp?.token}` }];
  const mcpServers = mcp && can.mcpCapabilities?.http ? [{ type: 'http', name: 'baton', url: mcp.url, headers }] : [];
  const params = { cwd, mcpServers };
  const method = can.loadSession ? 'session/load' : can.sessionCapabilities?.resume && 'session/resume';
  if (!sessionId || !method) {
    const opened = await wire.ask<Opened | null>('session/new', params);
    if (typeof opened?.sessionId === 'string') return opened;
    throw new Problem('The agent started no conversation. Check that its command speaks ACP.');
  }
  try {
    return { ...(await wire.ask<Offer | null>(method, { ...params, sessionId })), sessionId };
  } catch (error) {
    if (error instanceof Problem || isSignedOut(error)) throw error;
    throw new Problem(
      `The agent could not load this conversation: "${causeOf(error)}". Resume to try again, or start a new session.`,
    );
  }
}
