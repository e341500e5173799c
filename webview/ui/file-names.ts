/** Endings that make a bare word a file's name, as `console.log` is not. */
const SOURCE =
  /\.([cm]?[jt]sx?|json|md|py|rs|go|java|kt|swift|rb|php|c|h|cpp|cs|s?css|html|vue|svelte|ya?ml|toml|sh|sql|txt)$/i;
const NAME = /^((?:[a-z]:)?[^:#*?"<>|]*[^:#*?"<>|/\\ ]\.[a-z]\w*)(?:(?::|#L)(\d+)(?:[:C]\d+)?(?:-L?\d+)?)?$/i;

/** The file that a piece of code or a link's address names, with its line: `src/a.ts:12`, `a.ts#L12`. */
export function fileIn(text: string): { path: string; line?: number } | undefined {
  const [, path, line] = (text.length <= 300 && NAME.exec(text)) || [];
  // A command such as `node a.js` ends in a file too.
  if (!path || (path.includes(' ') && !path.startsWith('/')) || !(SOURCE.test(path) || /[/\\]/.test(path)))
    return undefined;
  return { path, line: line ? Number(line) : undefined };
}
