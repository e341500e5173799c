import { Problem } from '../protocol/errors';

/** cmd.exe reads no more than this. */
const MAX_LINE = 8191;

export const isBatchFile = (file: string): boolean => process.platform === 'win32' && /\.(cmd|bat)$/i.test(file);

/** The arguments, as one line, with which cmd.exe runs a batch file such as npm's shims and expands nothing. */
export function batchLine(file: string, args: string[], cwd: string): string {
  // It would run in the Windows folder instead.
  if (cwd.startsWith('\\\\')) {
    throw new Problem(`Windows cannot run ${file} in a network folder. Use a local folder, or the agent's own .exe.`);
  }
  if (args.some((arg) => /[\r\n]/.test(arg))) {
    throw new Problem(`Windows cannot pass a line break to ${file}. Put that argument on one line.`);
  }
  const line = `/d /e:on /v:off /s /c "${[file, ...args].map(quote).join(' ')}"`;
  if (line.length > MAX_LINE) throw new Problem(`The arguments are too long for ${file}. Put the long one in a file.`);
  return line;
}

function quote(arg: string): string {
  const escaped = arg
    .replace(/(\\*)("|$)/g, '$1$1$2$2')
    // Quotes do not protect a percent sign. An empty substring of %cd% after it keeps it from starting a variable.
    .replaceAll('%', '%%cd:~,%');
  return `"${escaped}"`;
}
