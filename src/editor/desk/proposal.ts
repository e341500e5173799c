/** A patch's two sides, for each of its hunks. A heading such as `@@ path` stands before the hunk that it starts. */
function hunksOf(patch: string): { heading: string; before: string[]; after: string[] }[] {
  const hunks = [{ heading: '', before: [] as string[], after: [] as string[] }];
  for (const line of patch.replace(/\r?\n$/, '').split(/\r?\n/)) {
    if (line.startsWith('@@')) hunks.push({ heading: line, before: [], after: [] });
    if (/^([- ]|$)/.test(line)) hunks.at(-1)?.before.push(line.slice(1));
    if (/^([+ ]|$)/.test(line)) hunks.at(-1)?.after.push(line.slice(1));
  }
  return hunks.filter(({ heading, before, after }) => heading || before.length || after.length);
}

/**
 * A file before and after an agent's patch. The patches have no reliable line numbers, so where a part could go in
 * several places or in none, the sides hold only the patch's own lines, and `whole` is false.
 */
export function sidesOf(patch: string, file: string | undefined): { before: string; after: string; whole: boolean } {
  const hunks = hunksOf(patch);
  const before = (file ?? '').replace(/^\ufeff/, '').replaceAll('\r\n', '\n');
  const [first] = hunks;
  // Only added lines, under no heading, are a whole new content.
  if (first && hunks.length === 1 && !first.heading && !first.before.length)
    return { before, after: `${first.after.join('\n')}\n`, whole: true };
  let after: string | undefined = file === undefined ? undefined : before;
  for (const hunk of hunks) {
    const old = hunk.before.join('\n');
    const [head, tail, ...more]: string[] = old && after !== undefined ? after.split(old) : [];
    const wholeLines = !hunk.after.length && /(^|\n)$/.test(head ?? '') && tail?.startsWith('\n');
    after =
      tail === undefined || more.length ? undefined : head + hunk.after.join('\n') + tail.slice(wholeLines ? 1 : 0);
  }
  if (after !== undefined) return { before, after, whole: true };
  const side = (name: 'before' | 'after') =>
    hunks.flatMap((hunk) => [...(hunk.heading ? [hunk.heading] : []), ...hunk[name]]).join('\n');
  return { before: side('before'), after: side('after'), whole: false };
}
