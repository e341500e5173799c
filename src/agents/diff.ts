import { structuredPatch } from 'diff';

/** Past this many changed lines a diff costs more than it tells, and shows as all out, all in. */
const MAX_EDITS = 1000;

const marked = (mark: string, text: string) => (text ? text.replace(/\n$/, '').replace(/^/gm, mark).split('\n') : []);

/** The lines that turn one text into another, with `@@` between the parts. */
export function patchOf(before: string, after: string): string {
  const options = { maxEditLength: MAX_EDITS };
  const hunks = before && after ? structuredPatch('', '', before, after, '', '', options)?.hunks : undefined;
  const parts = hunks?.map(({ lines }) => lines) ?? [[...marked('-', before), ...marked('+', after)]];
  return parts.map((lines) => lines.filter((line) => !line.startsWith('\\')).join('\n')).join('\n@@\n');
}
