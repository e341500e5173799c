import type { SessionUpdate } from '@agentclientprotocol/sdk';
import { oneLine } from '../../protocol/text';
import type { Details } from '../../protocol/timeline';

export const todoOf = ({ content, status }: { content: string; status: string }): Details['todos'][number] => ({
  text: content,
  state: status === 'completed' ? 'done' : status === 'in_progress' ? 'active' : 'pending',
});

/** What an update says beside the conversation. */
export function detailsOf(update: SessionUpdate): Partial<Details> | undefined {
  switch (update.sessionUpdate) {
    case 'available_commands_update':
      return {
        commands: update.availableCommands.map(({ name, description }) => ({
          name: name.replace(/^\//, ''),
          description: oneLine(description),
        })),
      };
    case 'plan':
      return { todos: update.entries.map(todoOf) };
    case 'usage_update': {
      const { used, size, cost } = update;
      const contextLeft = Math.max(0, Math.round(100 - (100 * used) / size));
      return { usage: { ...(size > 0 && { contextLeft }), ...(cost?.currency === 'USD' && { cost: cost.amount }) } };
    }
    default:
      return undefined;
  }
}
