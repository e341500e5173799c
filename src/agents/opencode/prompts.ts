import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import type { Details } from '../../protocol/timeline';
import type { Outgoing } from '../adapter';
import { modelName, type Chosen } from './choices';

/** Commands of OpenCode's terminal UI, which its server does not list. */
export const COMPACT = { name: 'compact', description: 'Summarise the conversation to free context' };
export const NEW = { name: 'new', description: 'Start a new conversation' };

const ALIASES: Record<string, string> = { clear: NEW.name, summarize: COMPACT.name };

export interface Command {
  name: string;
  rest: string;
}

/** Text that starts with a slash and no known command, such as a path, is a prompt like any other. */
export function commandIn(text: string, commands: Details['commands']): Command | undefined {
  const [, typed = '', rest = ''] = /^\/(\S+)\s*(.*)$/s.exec(text.trim()) ?? [];
  const name = [typed, ALIASES[typed]].find((each) => commands.some((command) => command.name === each));
  return name ? { name, rest } : undefined;
}

/** The route and the body that send a prompt. OpenCode does not remember the choices, so each prompt names them. */
export async function callFor(
  { text, images }: Outgoing,
  chosen: Chosen,
  command?: Command,
): Promise<[string, object]> {
  const { model, mode: agent, effort } = chosen;
  if (command?.name === COMPACT.name) return ['summarize', modelName(model ?? '')];
  const files = await Promise.all(
    images.map(async ({ path, mime }) => {
      const url = `data:${mime};base64,${await readFile(path, 'base64')}`;
      return { type: 'file', mime, filename: basename(path), url };
    }),
  );
  const common = { agent, variant: effort === 'default' ? undefined : effort };
  if (command) return ['command', { ...common, model, command: command.name, arguments: command.rest, parts: files }];
  const parts = [...(text ? [{ type: 'text', text }] : []), ...files];
  return ['prompt_async', { ...common, model: model && modelName(model), parts }];
}
