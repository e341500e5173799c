import { spawn } from 'node:child_process';
import { Problem } from '../protocol/errors';
import { oneLine } from '../protocol/text';
import { filterEnv, type Env } from '../system/environment';
import { findExecutable } from '../system/executable';

/** What would point git at another repository than the folder's own, as inside one of its hooks. */
const ELSEWHERE = /^GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|PREFIX|NAMESPACE|(ALTERNATE_)?OBJECT_DIRECTOR(Y|IES))$/;

export interface GitOptions {
  /** The user's environment, in place of the host's. Their hooks, filters and signing need it. */
  base?: Env;
  /** More variables. */
  env?: Env;
  input?: string | Uint8Array;
}

/** Runs git in a folder. It never asks for a password, and a command that only reads takes no lock. */
export function tryGit(cwd: string, args: string[], { base, env, input }: GitOptions = {}) {
  const inherited = filterEnv(base ?? process.env, (name) => !ELSEWHERE.test(name));
  const all = { ...inherited, GIT_TERMINAL_PROMPT: '0', GIT_OPTIONAL_LOCKS: '0', ...env };
  return new Promise<{ code: number; stdout: Buffer; stderr: string }>((resolve, reject) => {
    const file = findExecutable('git', all);
    if (!file) throw new Problem('This needs git, which is not on the PATH. Install it and try again.', 'no-git');
    const child = spawn(file, ['-C', cwd, ...args], { env: all, windowsHide: true });
    const stdout: Buffer[] = [];
    let stderr = '';
    child.stdout.on('data', (chunk: Buffer) => stdout.push(chunk));
    child.stderr.setEncoding('utf8').on('data', (chunk: string) => (stderr += chunk));
    child.on('error', reject);
    child.on('close', (code) => resolve({ code: code ?? -1, stdout: Buffer.concat(stdout), stderr }));
    child.stdin.on('error', () => {}).end(input);
  });
}

/** What git prints, without the last line end. If it fails, its own words become the error. */
export async function git(cwd: string, args: string[], options?: GitOptions): Promise<string> {
  const { code, stdout, stderr } = await tryGit(cwd, args, options);
  if (code === 0) return stdout.toString().replace(/\n$/, '');
  throw new Problem(`git failed: ${oneLine(stderr || stdout.toString(), 600) || `it ended with code ${code}`}`, 'git');
}

/** The entries of output that was asked for with `-z`. */
export const fields = (output: string): string[] => output.split('\0').filter(Boolean);
