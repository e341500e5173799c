import { homedir } from 'node:os';

/** A path as a batch file must hold it. cmd.exe reads those in a legacy code page, so the user's name stays out. */
export function batchPath(path: string, home = homedir()): string {
  const inHome = path.toLowerCase().startsWith(`${home.toLowerCase()}\\`);
  return (inHome ? '%USERPROFILE%' : '') + path.slice(inHome ? home.length : 0).replaceAll('%', '%%');
}
