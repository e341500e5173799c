import type { Diff } from '../../protocol/overview';
import type { Item, Tool } from '../../protocol/timeline';
import { shortPath, summaryOf, textOf } from '../calls';
import { patchOf } from '../diff';
import type { Part, ToolState } from './records';

const DENIED = /^(Error: )?The user (rejected permission|dismissed this question|has specified a rule)/;
const ABORTED = /^(Tool execution aborted|Cancelled|Task cancelled)/;

/** A unified diff without its headers. One that changes several files names each of them. */
export function diffFrom(unified: string, path: string, cwd: string): Diff {
  const files = unified.split(/^Index: (.*)\n=+\n--- .*\n\+\+\+ .*\n/m);
  const hunks = (text = '') => text.split('\n').filter((line) => /^[-+ @]/.test(line));
  const names = files.filter((_, index) => index % 2).map((name) => shortPath(name, cwd));
  const named = names.flatMap((name, index) => [`@@ ${name}`, ...hunks(files[2 * index + 2])]);
  const lines = names.length > 1 ? named : hunks(files.at(-1));
  return { path: names.join(', ') || shortPath(path, cwd), patch: lines.join('\n') };
}

function diffOf(name: string, { input = {}, metadata }: ToolState, cwd: string): Diff | undefined {
  const path = shortPath(textOf(input['filePath']), cwd);
  const unified = textOf(metadata?.['diff']);
  if (unified) return diffFrom(unified, path, cwd);
  if (!path || (name !== 'write' && name !== 'edit')) return undefined;
  return { path, patch: patchOf(textOf(input['oldString']), textOf(input['newString'] ?? input['content'])) };
}

function stateOf({ status, error = '', output = '', metadata }: ToolState): Tool['state'] {
  if (status === 'error') return DENIED.test(error) ? 'denied' : ABORTED.test(error) ? 'stopped' : 'failed';
  if (status !== 'completed') return 'running';
  if (metadata?.['exit'] === null && output.includes('User aborted the command')) return 'stopped';
  return metadata?.['exit'] ? 'failed' : 'done';
}

export function imagesOf(parts: Part[] = []): Pick<Item, 'images'> {
  const images = parts.flatMap(({ type, mime, url = '' }) =>
    type === 'file' && mime?.startsWith('image/') && url.startsWith('data:')
      ? [{ mime, data: url.slice(url.indexOf(',') + 1) }]
      : [],
  );
  return images.length ? { images } : {};
}

export const inputText = (name: string, input: ToolState['input'] = {}): string =>
  name === 'bash' ? textOf(input['command']) : JSON.stringify(input, null, 2);

export function callOf(name: string, state: ToolState, cwd: string): Omit<Item, 'id' | 'turn'> {
  const { input = {} } = state;
  const output = state.output ?? state.error ?? textOf(state.metadata?.['output']);
  const diff = diffOf(name, state, cwd);
  // A subagent's `command` is only the slash command that started it.
  const subject = name === 'task' ? { description: input['description'] } : { ...input, file_path: input['filePath'] };
  return {
    kind: 'tool',
    text: summaryOf(name.charAt(0).toUpperCase() + name.slice(1), subject, cwd),
    tool: {
      name,
      state: stateOf(state),
      input: inputText(name, input),
      ...(output && { output }),
      ...(diff && { diff }),
    },
    ...imagesOf(state.attachments),
  };
}

/** The session in which a call's subagent works. */
export const childOf = ({ tool, state }: Part): string =>
  tool === 'task' ? textOf(state?.metadata?.['sessionId']) : '';
