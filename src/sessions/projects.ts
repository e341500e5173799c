import { realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, isAbsolute } from 'node:path';
import * as v from 'valibot';
import { messageOf, Problem } from '../protocol/errors';
import type { Project } from '../protocol/overview';
import { errorCode } from '../system/files';
import { readStored, writeStored } from '../system/stored';
import { isWithin } from '../system/within';

const MAX_PROJECTS = 500;
const RECEIPTS = 500;

const State = v.object({
  projects: v.array(v.string()),
  /** The ids of the newest `start` commands, which outlive the sessions that they made. */
  started: v.array(v.string()),
});

/** A folder's real path, which is the one that agents report and store. */
export function realFolder(path: string): string {
  const full = path.replace(/^~(?=$|[\\/])/, homedir);
  if (!isAbsolute(full)) throw new Problem(`Give the folder's full path, not "${path}".`);
  try {
    if (statSync(full).isDirectory()) return realpathSync.native(full);
  } catch (error) {
    const cause = errorCode(error) === 'ENOENT' ? 'does not exist' : `cannot be opened (${messageOf(error)})`;
    throw new Problem(`The folder ${path} ${cause}. Check the path, or choose another folder.`, 'folder');
  }
  throw new Problem(`${path} is a file. Choose a folder.`, 'folder');
}

/** The folders in which sessions may start, and the starts that have been made. */
export class Projects {
  private state: v.InferOutput<typeof State> = { projects: [], started: [] };
  private writable = true;

  constructor(
    private readonly path: string,
    private readonly changed: (projects: Project[]) => void,
    problem: (error: unknown) => void,
  ) {
    try {
      this.state = readStored(path, State) ?? this.state;
    } catch (error) {
      this.writable = false;
      problem(error);
    }
    this.save({});
  }

  /** The real path of a folder that is a known project. */
  known(path: string): string {
    const folder = realFolder(path);
    if (this.state.projects.includes(folder)) return folder;
    throw new Problem(`${path} is no known project. Open it in a trusted window, or run \`baton projects add\` in it.`);
  }

  add(path: string): string {
    const folder = realFolder(path);
    if (!this.state.projects.includes(folder)) this.save({ projects: this.withFirst(folder) });
    return folder;
  }

  remove(path: string): void {
    const folder = this.state.projects.includes(path) ? path : this.known(path);
    this.save({ projects: this.state.projects.filter((project) => project !== folder) });
  }

  removeWithin(folder: string): void {
    this.save({ projects: this.state.projects.filter((project) => !isWithin(folder, project)) });
  }

  hasStarted(id: string): boolean {
    return this.state.started.includes(id);
  }

  noteStart(id: string, folder?: string): void {
    const projects = folder === undefined ? this.state.projects : this.withFirst(folder);
    this.save({ projects, started: [...this.state.started.slice(1 - RECEIPTS), id] });
  }

  private withFirst(folder: string): string[] {
    return [folder, ...this.state.projects.filter((project) => project !== folder)].slice(0, MAX_PROJECTS);
  }

  private save(values: Partial<typeof this.state>): void {
    const state = { ...this.state, ...values };
    if (this.writable && Object.keys(values).length) writeStored(this.path, state);
    this.state = state;
    this.changed(state.projects.map((path) => ({ path, name: basename(path) || path })));
  }
}
