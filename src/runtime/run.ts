import { execFile } from 'node:child_process';
import { homedir } from 'node:os';
import { Problem } from '../protocol/errors';
import { oneLine } from '../protocol/text';
import type { Env } from '../system/environment';
import { batchLine, isBatchFile } from './batch';
import { systemProgram } from './processes';

const TIMEOUT = 20_000;
const MAX_OUTPUT = 16 * 1024 * 1024;

interface Options {
  env: Env;
  cwd?: string;
  input?: string;
}

/** Runs a program that ends soon. `failure` says why it did not end well, and its output is there either way. */
export function runProgram(file: string, args: string[], { env, cwd = homedir(), input }: Options) {
  const batch = isBatchFile(file);
  const options = {
    env,
    cwd,
    timeout: TIMEOUT,
    maxBuffer: MAX_OUTPUT,
    windowsHide: true,
    windowsVerbatimArguments: batch,
  };
  return new Promise<{ stdout: string; failure?: string }>((resolve) => {
    const [program, all] = batch ? [systemProgram('cmd.exe'), [batchLine(file, args, cwd)]] : [file, args];
    const { stdin } = execFile(program, all, options, (error, stdout, stderr) => {
      const how = error?.killed ? 'it did not end in time' : `it ended with ${error?.signal ?? `code ${error?.code}`}`;
      resolve({ stdout, ...(error && { failure: stderr.trim() || how }) });
    });
    stdin?.on('error', () => {}).end(input);
  });
}

/** What a program prints for one flag, such as `--version`. */
export async function askProgram(file: string, flag: string, env: Env): Promise<string> {
  const { stdout, failure } = await runProgram(file, [flag], { env });
  if (!failure) return stdout;
  const cause = oneLine(failure, 300);
  throw new Problem(`\`${file} ${flag}\` failed: ${cause}. Check that it runs in your terminal.`, 'launch_error');
}

/** A program's version, such as `2.1.358`, or null if it prints none. */
export async function versionOf(file: string, env: Env): Promise<string | null> {
  return /\d+\.\d+\.\d+/.exec(await askProgram(file, '--version', env))?.[0] ?? null;
}
