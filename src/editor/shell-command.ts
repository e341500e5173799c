import { lstatSync, mkdirSync, readFileSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, relative } from 'node:path';
import { messageOf, Problem } from '../protocol/errors';
import { batchPath } from '../system/batch-path';
import { findExecutable } from '../system/executable';

const WINDOWS = process.platform === 'win32';
const NAME = WINDOWS ? 'baton.cmd' : 'baton';

/** Folders that the user owns and that are usually on the PATH, best first. */
function userFolders(): [string, ...string[]] {
  const local = process.env['LOCALAPPDATA'] ?? join(homedir(), 'AppData', 'Local');
  const usual = join(homedir(), '.local', 'bin');
  return WINDOWS ? [join(local, 'Microsoft', 'WindowsApps'), usual] : [usual, join(homedir(), 'bin')];
}

/** Windows allows no links without rights. */
const forwarder = (launcher: string) => `@"${batchPath(launcher)}" %*\r\n`;

function isOurs(file: string, launcher: string): boolean {
  const found = lstatSync(file, { throwIfNoEntry: false });
  if (WINDOWS) return !!found?.isFile() && readFileSync(file, 'utf8') === forwarder(launcher);
  return !!found?.isSymbolicLink() && readlinkSync(file) === launcher;
}

export function removeShellCommand(launcher: string): void {
  for (const file of userFolders().map((folder) => join(folder, NAME))) if (isOurs(file, launcher)) rmSync(file);
}

/** Makes `file` run the launcher. False when something else has that name, which is then left alone. */
function link(file: string, launcher: string): boolean {
  if (lstatSync(file, { throwIfNoEntry: false })) return isOurs(file, launcher);
  if (WINDOWS) writeFileSync(file, forwarder(launcher), { flag: 'wx' });
  else symlinkSync(launcher, file);
  return true;
}

/** Puts `baton` on the user's PATH. Returns what to tell them, and whether a step is left for them. */
export function installShellCommand(launcher: string): { ready: boolean; message: string } {
  const PATH = process.env['PATH'] ?? '';
  const folders = userFolders();
  const onPath = folders.find((each) => PATH.split(delimiter).some((entry) => entry && !relative(entry, each)));
  const folder = onPath ?? folders[0];
  const file = join(folder, NAME);
  const instead = `You can also run ${launcher} directly.`;
  let linked: boolean;
  try {
    mkdirSync(folder, { recursive: true });
    linked = link(file, launcher);
  } catch (error) {
    throw new Problem(`Could not create ${file}: ${messageOf(error)}. Check the folder's permissions. ${instead}`);
  }
  if (!linked)
    throw new Problem(`${file} is not Baton's, so it was left alone. Move it away and try again. ${instead}`);

  const done = `Installed ${file}`;
  if (!onPath) {
    const how = WINDOWS
      ? 'Add it under "Edit environment variables for your account"'
      : `Add export PATH="$HOME/.local/bin:$PATH" to your shell's profile`;
    return { ready: false, message: `${done}, but that folder is not on your PATH. ${how}, then open a new terminal.` };
  }
  const first = findExecutable('baton', { PATH });
  if (first && relative(first, file)) {
    return { ready: false, message: `${done}, but ${first} comes before it on your PATH. Remove that one to use it.` };
  }
  return { ready: true, message: `${done}. Run "baton --help" in a new terminal.` };
}
