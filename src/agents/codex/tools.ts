import type { Diff } from '../../protocol/overview';
import { oneLine } from '../../protocol/text';
import type { Item, Tool } from '../../protocol/timeline';
import { shortPath } from '../calls';
import { patchOf } from '../diff';

/** A piece of a message or of a tool's result. */
export interface Part {
  type?: string;
  text?: string;
  image_url?: string;
}

export interface FileChange {
  path: string;
  type: string;
  /** A unified diff, but the plain content of a file that is added or deleted. */
  text: string;
  movedTo?: string | null;
}

const SUBJECTS = ['cmd', 'command', 'query', 'url', 'path', 'message'];
const PATCHED_FILE = /^\*\*\* (?:Add|Update|Delete) File: (.+)/gm;

export function objectIn(json: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(json)) as Record<string, unknown>;
  } catch {
    return {};
  }
}

export const textOf = (parts: Part[] | string = []): string =>
  typeof parts === 'string' ? parts : parts.flatMap(({ text }) => text ?? []).join('\n');

export function imagesOf(parts: Part[] | string = []): Pick<Item, 'images'> {
  const images = (typeof parts === 'string' ? [] : parts).flatMap(({ type, image_url: url = '' }) => {
    const [start, mime] = /^data:(image\/[\w.+-]+);base64,/.exec(url) ?? [];
    if (start && mime) return { mime, data: url.slice(start.length) };
    return type?.endsWith('image') ? { mime: 'image/png' } : [];
  });
  return images.length ? { images } : {};
}

/** A command as the model wrote it, without the shell that Codex puts around it. */
export const commandOf = (words: string[]): string =>
  (words.length === 3 && /^-(l?c|Command)$/.test(words[1] ?? '') && words[2]) || words.join(' ');

/** One diff for all the files of a change. Where there are several, or one goes or moves, a line says so. */
export function diffOf(all: FileChange[], cwd: string): Diff {
  const changes = all.map((change) => ({ ...change, path: shortPath(change.path, cwd) }));
  const patches = changes.map(({ path, type, text, movedTo }) => {
    const patch = type === 'add' ? patchOf('', text) : type === 'delete' ? patchOf(text, '') : text.replace(/\n$/, '');
    const fate = type === 'delete' ? ' is deleted' : movedTo ? ` moves to ${shortPath(movedTo, cwd)}` : '';
    return changes.length > 1 || fate ? `@@ ${path}${fate}\n${patch}` : patch;
  });
  return { path: changes.map(({ path }) => path).join(', '), patch: patches.join('\n') };
}

/** A call's one line, and its whole input. */
export function callOf(name: string, raw: string, cwd: string): { text: string; tool: Tool } {
  const fields = objectIn(raw);
  const key = SUBJECTS.find((field) => fields[field]);
  const value = key ? fields[key] : (fields['questions'] as { question?: string }[] | undefined)?.[0]?.question;
  const subject = Array.isArray(value) ? commandOf(value.map(String)) : typeof value === 'string' ? value : '';
  const runs = key === 'cmd' || key === 'command';
  const structured = raw.startsWith('{');
  const input = runs ? subject : structured && Object.keys(fields).length ? JSON.stringify(fields, null, 2) : raw;
  const patches = name === 'apply_patch' || input.startsWith('apply_patch');
  const files = patches
    ? [...input.matchAll(PATCHED_FILE)].map(([, path = '']) => shortPath(path, cwd)).join(', ')
    : '';
  const verb = files ? 'Edit' : runs ? 'Run' : name;
  const text = `${verb} ${files || (key === 'path' ? shortPath(subject, cwd) : structured ? subject : raw)}`;
  return { text: oneLine(text, 200), tool: { name: verb, state: 'running', input } };
}

/** How a call ended, where only the text that the model got tells. */
export function outcomeOf(output: string): Tool['state'] {
  const head = output.slice(0, 300).split('\nOutput:')[0] ?? '';
  if (/rejected by user|^user (rejected|cancelled)/.test(head)) return 'denied';
  if (/^aborted( by user|$)/m.test(head)) return 'stopped';
  const failed = /^(Process exited with code|Exit code:) -?[1-9]|^(\w+ )+failed\b|^unsupported /m.test(head);
  return failed || /"exit_code":-?[1-9][^{]*$/.test(output.slice(-100)) ? 'failed' : 'done';
}
