import type { Session } from '../protocol/overview';
import { reveal } from '../protocol/text';
import type { Unmerged } from '../protocol/worktrees';

export const PLACES = {
  worktree: { label: 'A new worktree', detail: 'Its own folder and branch, from the last commit. You merge it later.' },
  folder: { label: 'This folder', detail: 'It changes your files directly.' },
};

export const DISCARDS = 'This deletes the worktree and its branch, and removes the sessions in it.';

/** Whether it is the last session in its worktree, which then goes with it. A set-up command does not count. */
export const ownsWorktree = ({ id, worktree }: Session, all: Session[]): boolean =>
  !!worktree && !all.some((other) => other.id !== id && !other.prepares && other.worktree?.folder === worktree.folder);

/** The lists that are not empty, each with its heading. */
export const groupsOf = ({ into, commits, files, others }: Unmerged) =>
  [
    { title: `Commits that are not in ${into}`, entries: commits },
    { title: 'Not committed', entries: files },
    { title: 'Ignored by git, or inside a submodule', entries: others },
  ].filter(({ entries }) => entries.length);

/** A file's name may hold anything, even a line end. */
export const entryText = (entry: string): string => reveal(entry).replaceAll('\n', '‹U+000A›');

export function listText(entries: string[], max = Infinity): string {
  const more = entries.length > max ? [`and ${entries.length - max} more`] : [];
  return [...entries.slice(0, max).map(entryText), ...more].map((line) => `  ${line}`).join('\n');
}

export const unmergedText = (unmerged: Unmerged, max?: number): string =>
  groupsOf(unmerged)
    .map(({ title, entries }) => `${title}:\n${listText(entries, max)}`)
    .join('\n\n');
