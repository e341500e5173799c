import { spawn } from 'node:child_process';
import { homedir, userInfo } from 'node:os';
import { Problem } from '../protocol/errors';
import { randomId } from '../protocol/ids';

export type Env = Record<string, string>;

const LOGIN_TIMEOUT = 10_000;

/** What a desktop or SSH session gives a shell before its profile runs. */
const SESSION =
  /^(HOME|USER|LOGNAME|SHELL|PATH|TMPDIR|TZ|LANG|LANGUAGE|LC_\w+|XDG_\w+|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|DBUS_SESSION_BUS_ADDRESS|SSH_AUTH_SOCK|WSL\w+|__CF_USER_TEXT_ENCODING)$/;

/** What describes the program that started us, and would mislead the next one. */
const PARENT =
  /^(ELECTRON_\w+|VSCODE_(?!GIT_)\w+|BATON_(AGENT|TOKEN)|TMUX|TMUX_PANE|TERM_PROGRAM\w*|COLUMNS|LINES|PWD|OLDPWD|SHLVL|_)$/i;

export function filterEnv(env: NodeJS.ProcessEnv, keep: (name: string) => boolean): Env {
  return Object.fromEntries(Object.entries(env).filter(([name, value]) => value !== undefined && keep(name))) as Env;
}

export const withoutParent = (env: NodeJS.ProcessEnv): Env => filterEnv(env, (name) => !PARENT.test(name));

/** Later values win. Windows ignores the case of names, so there `PATH` replaces `Path`. */
export function mergeEnv(envs: (Env | undefined)[], platform = process.platform): Env {
  const entries = envs.flatMap((env) => Object.entries(env ?? {}));
  const byName = new Map(entries.map((entry) => [platform === 'win32' ? entry[0].toUpperCase() : entry[0], entry]));
  return Object.fromEntries(byName.values());
}

/** The home folder, as a program with this environment finds it. */
export const homeIn = (env: Env): string => env[process.platform === 'win32' ? 'USERPROFILE' : 'HOME'] || homedir();

export function userShell(env: NodeJS.ProcessEnv): string {
  return process.platform === 'win32' ? 'powershell.exe' : env['SHELL'] || userInfo().shell || '/bin/sh';
}

/** The environment of a new terminal of the user's. An editor started from a dock or menu has none of it. */
export function loginEnv(timeout = LOGIN_TIMEOUT): Promise<Env> {
  if (process.platform === 'win32') return Promise.resolve(withoutParent(process.env));
  const shell = userShell(process.env);
  // A profile may print anything, so the variables come between two marks.
  const mark = randomId();
  const line = `printf ${mark}; /usr/bin/env -0; printf ${mark}`;
  // The C shells log in only if `-l` is their one argument, and so have to read the line.
  const [args, input] = /\/t?csh$/.test(shell) ? [['-l'], `${line}\n`] : [['-i', '-l', '-c', line], ''];
  const child = spawn(shell, args, {
    cwd: homedir(),
    // On macOS it is the terminal app that sets the locale, and without one a shell takes no UTF-8.
    env: {
      ...(process.platform === 'darwin' && { LANG: 'en_US.UTF-8' }),
      ...filterEnv(process.env, (name) => SESSION.test(name)),
    },
    stdio: ['pipe', 'pipe', 'ignore'],
    detached: true,
  });
  child.stdin.on('error', () => {}).end(input);
  return new Promise((resolve, reject) => {
    const fail = (cause: string) => {
      clearTimeout(timer);
      const trial = input ? `echo | ${shell} -l` : `${shell} -i -l -c true`;
      const next = `Check that \`${trial}\` ends by itself, or start the agent with \`baton run\`.`;
      reject(new Problem(`Baton looks for agents on the PATH of your login shell, but ${shell} ${cause}. ${next}`));
    };
    const timer = setTimeout(() => {
      fail(`did not finish its profile in ${timeout / 1000} s`);
      child.stdout.destroy();
      try {
        if (child.pid) process.kill(-child.pid, 'SIGKILL');
      } catch {
        // The shell has ended, and only a daemon of its profile held the pipe open.
      }
    }, timeout);
    let output = '';
    child.stdout.setEncoding('utf8').on('data', (chunk: string) => {
      const [, variables = '', after] = (output += chunk).split(mark);
      if (after === undefined) return;
      clearTimeout(timer);
      // A daemon that the profile started may hold the pipe open.
      child.stdout.destroy();
      resolve(
        Object.fromEntries(
          variables
            .split('\0')
            .map((entry) => entry.split(/=(.*)/s, 2))
            .filter(([name]) => name),
        ),
      );
    });
    child.on('error', (error) => fail(`did not start (${error.message})`));
    child.on('close', (code) => fail(`ended with code ${code} before it ran a command`));
  });
}
