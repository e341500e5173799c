import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import type { Launch, Running } from '../agents/adapter';
import type { Size } from '../protocol/commands';
import type { Program } from '../runtime/pty';
import type { Screen } from '../runtime/screen';
import type { Env } from '../system/environment';
import { makePrivateFolder, tidyAway } from '../system/files';
import { readStored, writeStored } from '../system/stored';

/** What a later host needs to adopt a launch. */
const Note = v.object({ tmux: v.string(), token: v.string(), executable: v.string(), programs: v.array(v.string()) });

const SERVER_SIZE: Size = { cols: 300, rows: 20 };

/** The processes of one launch, on direct PTYs or in tmux, and its private folder. */
export class Programs {
  private readonly all: Pick<Program, 'stop'>[] = [];
  private readonly file: string;
  /** Only under tmux. */
  note: v.InferOutput<typeof Note> | undefined;

  constructor(readonly scratch: string) {
    this.file = join(scratch, 'launch.json');
  }

  /** Whether a launch's folder belongs to programs in tmux. */
  static lasts(scratch: string): boolean {
    return existsSync(new Programs(scratch).file);
  }

  /** Reads what an earlier host left. */
  recall(): this {
    this.note = readStored(this.file, Note);
    // An adapter that failed on a note of its own would end the launch.
    const notes = this.note ? readdirSync(this.scratch).filter((name) => name.endsWith('.json')) : [];
    for (const name of notes) readStored(join(this.scratch, name), v.unknown());
    return this;
  }

  /** The ways in which an adapter starts the executable. With a `note`, they use its tmux. */
  async starters(file: string, cwd: string, screen: Screen): Promise<Pick<Launch, 'spawn' | 'serve' | 'pipe'>> {
    const [{ Screen }, { spawnPty }, { spawnPane }, { spawnPipe }] = await Promise.all([
      import('../runtime/screen'),
      import('../runtime/pty'),
      import('../runtime/tmux/pane'),
      import('../runtime/pipe'),
    ]);
    const { note, scratch: folder } = this;
    makePrivateFolder(folder);
    const start = (kind: string, args: string[], env: Env, on: Screen) => {
      const name = `${kind}-${note?.programs.length}`;
      if (note) writeStored(this.file, { ...note, programs: (note.programs = [...note.programs, name]) });
      const launch = { file, args, cwd, env };
      return this.track(note ? spawnPane({ tmux: note.tmux, folder, name }, launch, on) : spawnPty(launch, on));
    };
    return {
      spawn: (args, env) => start('terminal', args, env, screen),
      pipe: (args, env) => this.track(spawnPipe({ file, args, cwd, env })),
      serve(args, env) {
        const hidden = new Screen(SERVER_SIZE);
        return Object.assign(start('server', args, env, hidden), { screen: hidden });
      },
    };
  }

  /** Takes over those that still run, and gives the environment that they were started with. */
  async adopt(screen: Screen): Promise<(Running & { env: Env }) | undefined> {
    const [{ Screen }, { adoptPane }] = await Promise.all([
      import('../runtime/screen'),
      import('../runtime/tmux/pane'),
    ]);
    const { tmux = '', programs = [] } = this.note ?? {};
    let found: (Running & { env: Env }) | undefined;
    for (const name of programs) {
      const own = name.startsWith('server') ? new Screen(SERVER_SIZE) : screen;
      const program = await adoptPane({ tmux, folder: this.scratch, name }, own);
      if (!program) continue;
      this.track(program);
      const part = own === screen ? { program } : { server: Object.assign(program, { screen: own }) };
      found = { env: program.env, ...found, ...part };
    }
    return found;
  }

  track<P extends Pick<Program, 'stop'>>(program: P): P {
    this.all.push(program);
    return program;
  }

  async end(): Promise<void> {
    await Promise.allSettled(this.all.map((program) => program.stop()));
    tidyAway(this.scratch);
  }
}
