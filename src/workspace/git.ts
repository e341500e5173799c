// Runs git and gh with nobody there to answer a prompt.
import { spawn } from 'node:child_process';
import { Problem } from '../protocol/errors';
import { plain } from '../protocol/text';
import { filterEnv, type Env } from '../system/environment';
import { findExecutable } from '../system/executable';

/** Long enough for a hook that runs the tests. */
const DEADLINE = 10 * 60_000;
/** How long a hook's daemon may hold the pipes open. */
const DRAIN = 1000;
const MAX_OUTPUT = 256 * 1024 ** 2;
/** The end of a failure's output, which is where its cause is. */
const SHOWN = 4000;

/** What would point git at another repository than the folder's own, or change what a path means. */
const ELSEWHERE =
  /^GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|PREFIX|NAMESPACE|(ALTERNATE_)?OBJECT_DIRECTOR(Y|IES)|\w+_PATHSPECS)$/;

const UNATTENDED = {
  GIT_TERMINAL_PROMPT: '0',
  // An empty one also overrules `core.askPass` and `SSH_ASKPASS`.
  GIT_ASKPASS: '',
  SSH_ASKPASS_REQUIRE: 'never',
  GCM_INTERACTIVE: 'never',
  GH_PROMPT_DISABLED: '1',
  NO_COLOR: '1',
  // A command that only reads takes no lock.
  GIT_OPTIONAL_LOCKS: '0',
};

export interface GitOptions {
  /** The user's environment, in place of the host's. Their hooks, filters and signing need it. */
  base?: Env;
  /** More variables. */
  env?: Env;
  input?: string | Uint8Array;
}

export interface Outcome {
  code: number | null;
  stdout: Buffer;
  /** The program's own words, if it ended badly. */
  failure?: string;
}

export function attempt(program: 'git' | 'gh', cwd: string, args: string[], { base, env, input }: GitOptions = {}) {
  const all = { ...filterEnv(base ?? process.env, (name) => !ELSEWHERE.test(name)), ...UNATTENDED, ...env };
  return new Promise<Outcome>((resolve, reject) => {
    const file = findExecutable(program, all);
    const site = program === 'gh' ? 'https://cli.github.com' : 'https://git-scm.com';
    if (!file) throw new Problem(`This needs ${program}, which is not on your PATH. Get it at ${site}`, 'no-git');
    // A session of its own has no terminal on which ssh or a hook could ask.
    const options = { env: all, detached: process.platform !== 'win32', windowsHide: true };
    // The config of a repository that an agent has made could name a program as its file monitor.
    const child =
      program === 'git'
        ? spawn(file, ['-C', cwd, '-c', 'core.fsmonitor=', ...args], options)
        : spawn(file, args, { ...options, cwd });
    const chunks: Buffer[] = [];
    let [size, stderr] = [0, ''];
    const stop = (cause: string) => {
      reject(new Problem(`${plain(stderr).trim()}\nBaton stopped ${program}, which ${cause}.`.trim(), 'limit'));
      try {
        if (child.pid) process.kill(options.detached ? -child.pid : child.pid);
      } catch {
        // It has ended meanwhile.
      }
    };
    const timer = setTimeout(() => stop(`ran for ${DEADLINE / 60_000} minutes`), DEADLINE);
    child.stdin.on('error', () => {}).end(input);
    child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr = (stderr + text).slice(-SHOWN)));
    child.stdout.on('data', (chunk: Buffer) =>
      (size += chunk.length) > MAX_OUTPUT ? stop('printed too much') : chunks.push(chunk),
    );
    // Only after one more turn of reading, or a busy host would cut the output short.
    const letGo = () => setImmediate(() => [child.stdout, child.stderr].forEach((pipe) => pipe.destroy()));
    child.on('exit', () => setTimeout(letGo, DRAIN).unref());
    child.on('error', () => reject(new Problem(`${program} did not start in ${cwd}. Check that it exists.`, 'git')));
    child.on('close', (code) => {
      clearTimeout(timer);
      const stdout = Buffer.concat(chunks.splice(0));
      if (code === 0) return resolve({ code, stdout });
      const said = plain(stderr || stdout.subarray(-SHOWN).toString()).trim();
      resolve({ code, stdout, failure: said || `${program} ended with code ${code}.` });
    });
  });
}

/** What it printed. If it failed, its own words become the error. */
export function outputOf({ stdout, failure }: Outcome): Buffer {
  if (failure) throw new Problem(failure, 'git');
  return stdout;
}

/** What git prints, without the last line end. */
export const git = async (cwd: string, args: string[], options?: GitOptions): Promise<string> =>
  outputOf(await attempt('git', cwd, args, options))
    .toString()
    .replace(/\n$/, '');

/** The same, or undefined if git says no. */
export const ask = (cwd: string, args: string[], options?: GitOptions): Promise<string | undefined> =>
  git(cwd, args, options).catch((error: unknown) => {
    if (!(error instanceof Problem) || error.code !== 'git') throw error;
    return undefined;
  });

/** The entries of output that was asked for with `-z`. */
export const fields = (output: string): string[] => output.split('\0').filter(Boolean);
