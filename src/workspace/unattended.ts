// Runs git and gh as the user would, with their config and hooks, but with nobody there to answer a prompt.
import { spawn } from 'node:child_process';
import { Problem } from '../protocol/errors';
import { plain } from '../protocol/text';
import { filterEnv, type Env } from '../system/environment';
import { findExecutable } from '../system/executable';

/** Long enough for a hook that runs the tests. */
const DEADLINE = 10 * 60_000;
/** How long a hook's daemon may hold the pipes open. */
const DRAIN = 1000;
const MAX_OUTPUT = 16 * 1024 * 1024;
/** The end of a failure's output, which is where its cause is. */
const SHOWN = 4000;

const NO_PROMPTS = {
  GIT_TERMINAL_PROMPT: '0',
  // An empty one also overrules `core.askPass` and `SSH_ASKPASS`.
  GIT_ASKPASS: '',
  SSH_ASKPASS_REQUIRE: 'never',
  GCM_INTERACTIVE: 'never',
  GH_PROMPT_DISABLED: '1',
  NO_COLOR: '1',
};

export interface Place {
  cwd: string;
  env: Env;
}

/** A program ended badly. The message is what it said. */
export class Failed extends Problem {
  constructor(
    message: string,
    readonly exit: number | null,
  ) {
    super(message);
  }
}

export function unattended(program: 'git' | 'gh', args: string[], place: Place, input = ''): Promise<string> {
  const file = findExecutable(program, place.env);
  if (!file) throw new Problem(`This needs ${program}, which is not on your PATH. Install it first.`, 'missing_binary');
  const own = filterEnv(place.env, (name) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE|\w+_PATHSPECS)$/.test(name));
  // A session of its own has no terminal on which ssh or a hook could ask.
  const detached = process.platform !== 'win32';
  const child = spawn(file, args, { cwd: place.cwd, env: { ...own, ...NO_PROMPTS }, detached, windowsHide: true });
  return new Promise((resolve, reject) => {
    let [stdout, said] = ['', ''];
    const hear = (text: string) => (said = (said + text).slice(-SHOWN));
    const stop = (cause: string) => {
      reject(new Failed(`${plain(said).trim()}\nBaton stopped ${program}, which ${cause}.`.trim(), null));
      try {
        if (child.pid) process.kill(detached ? -child.pid : child.pid);
      } catch {
        // It has ended meanwhile.
      }
    };
    const timer = setTimeout(() => stop(`ran for ${DEADLINE / 60_000} minutes`), DEADLINE);
    child.stdin.on('error', () => {}).end(input);
    child.stderr.setEncoding('utf8').on('data', hear);
    child.stdout.setEncoding('utf8').on('data', (text: string) => {
      if (stdout.length > MAX_OUTPUT) return stop('printed too much');
      stdout += text;
      hear(text);
    });
    child.on('exit', () => setTimeout(() => [child.stdout, child.stderr].map((pipe) => pipe.destroy()), DRAIN).unref());
    child.on('error', () => reject(new Problem(`${program} did not start in ${place.cwd}. Check that it exists.`)));
    child.on('close', (code) => {
      clearTimeout(timer);
      if (code === 0) resolve(stdout);
      else reject(new Failed(plain(said).trim() || `${program} ended with code ${code}.`, code));
    });
  });
}
