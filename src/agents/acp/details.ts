import type { SessionUpdate } from '@agentclientprotocol/sdk';
import { oneLine } from '../../protocol/text';
import type { Details } from '../../protocol/timeline';
import { percentLeft, todosOf } from '../details';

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
      return { todos: todosOf(update.entries) };
    case 'usage_update': {
      const { used, size, cost } = update;
      const contextLeft = percentLeft(used, size);
      return { usage: { ...(size > 0 && { contextLeft }), ...(cost?.currency === 'USD' && { cost: cost.amount }) } };
    }
    default:
      return undefined;
  }
}
