// A throw-away machine for one test file: its own HOME and BATON_HOME, a project, and the real agents set up
// to talk to a scripted model.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import which from 'which';
import { Client } from '../../src/client/client';
import { dialHost } from '../../src/local/dial';
import { LOCAL_WINDOW } from '../../src/protocol/channel';
import { pathsIn } from '../../src/system/paths';
import { AGENT_COMMANDS, setUpAgents } from './agent-homes';
import { startModelServer } from './model/server';

export const ROOT = path.resolve(import.meta.dirname, '../..');
export const CLI = path.join(ROOT, 'dist/cli.js');
const WINDOWS = process.platform === 'win32';
const MAC = process.platform === 'darwin';

/** `agents` lists the ids of those that are installed. With `false`, none is. */
export async function makeSandbox({ agents = ['claude'] } = {}) {
  if (agents && process.platform === 'linux' && !process.env.BATON_ISOLATED) {
    throw new Error('Agents run only with no way out but loopback. Use `npm test`, or scripts/isolate.mjs.');
  }
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'baton-test-')));
  const [home, bin, project] = ['home', 'bin', 'project'].map((name) => path.join(root, name));
  const claudeHome = path.join(home, '.claude');
  for (const folder of [home, bin, project]) fs.mkdirSync(folder, { recursive: true });
  if (!WINDOWS) fs.symlinkSync(process.execPath, path.join(bin, 'node'));
  // Homebrew's folder is not among the system's.
  for (const name of MAC ? ['tmux', 'sed'] : []) fs.symlinkSync(which.sync(name), path.join(bin, name));

  const model = await startModelServer();
  const paths = pathsIn(path.join(home, '.baton'));
  const { env: agentEnv, trust } = setUpAgents({ home, bin, url: model.url, installed: agents || [] });
  trust(project);
  /** What the user's shell profile exports, and so what agents get. */
  const profile = { PATH: bin + path.delimiter + systemPath(root), ...agentEnv };
  const exports = Object.entries(profile).map(([name, value]) => `export ${name}='${value}'\n`);
  fs.writeFileSync(path.join(home, '.bashrc'), "PS1='READY> '\n");
  fs.writeFileSync(path.join(home, '.profile'), `echo 'A banner from the profile'\n${exports.join('')}. ~/.bashrc\n`);

  /** What an editor that was started from a dock has. */
  const desktopEnv = {
    HOME: home,
    BATON_HOME: paths.home,
    SHELL: '/bin/bash',
    LANG: MAC ? 'en_US.UTF-8' : 'C.UTF-8',
    // So that `systemd-inhibit` never reaches this machine's own bus.
    DBUS_SYSTEM_BUS_ADDRESS: `unix:path=${root}/no-bus`,
    PATH: systemPath(root),
    ...(WINDOWS && windowsEnv(home)),
  };
  /** What the user's terminal has. */
  const env = { ...desktopEnv, ...profile, TERM: 'xterm-256color' };
  const clients = [];

  /** Runs the CLI in the project, and resolves whatever its exit code. */
  function exec(args, { input = '', ...options } = {}) {
    return new Promise((resolve) => {
      const all = { cwd: project, maxBuffer: Infinity, ...options, env: { ...env, ...options.env } };
      const done = (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr });
      execFile(process.execPath, [CLI, ...args], all, done)
        .stdin.on('error', () => {})
        .end(input);
    });
  }

  /** Runs the CLI and gives its output, parsed if `--json` was passed. A failure throws. */
  async function baton(...args) {
    const { code, stdout, stderr } = await exec(args);
    if (code !== 0) throw new Error(`baton ${args.join(' ')} ended with ${code}: ${stderr}`);
    return args.includes('--json') ? JSON.parse(stdout) : stdout;
  }

  /** A client on the local socket, as the owner or with a session's token. The host must be running. */
  function connect(token?) {
    const client = new Client({ dial: () => dialHost(paths, token), window: LOCAL_WINDOW });
    clients.push(client);
    return client;
  }

  async function close() {
    for (const client of clients) client.close();
    await exec(['stop'], { cwd: root });
    await model.close();
    await fs.promises.rm(root, { recursive: true, force: true, maxRetries: 10 });
  }

  return { root, home, bin, project, claudeHome, paths, env, desktopEnv, model, trust, exec, baton, connect, close };
}

/** What Windows programs do not run without, and the variables by which they find the user's folders. */
function windowsEnv(home) {
  const kept = ['SystemRoot', 'SystemDrive', 'ComSpec', 'PATHEXT', 'TEMP'].map((name) => [name, process.env[name]]);
  const [APPDATA, LOCALAPPDATA] = ['Roaming', 'Local'].map((name) => path.join(home, 'AppData', name));
  for (const folder of [APPDATA, LOCALAPPDATA]) fs.mkdirSync(folder, { recursive: true });
  return { ...Object.fromEntries(kept), USERPROFILE: home, APPDATA, LOCALAPPDATA };
}

/** The system's programs. Where an agent of this machine's own stands among them, they are linked without it. */
function systemPath(root) {
  if (WINDOWS) return ['cmd', 'powershell', 'git'].map((name) => path.dirname(which.sync(name))).join(';');
  const folders = ['/usr/bin', '/bin'];
  const holdsAgent = (folder) => AGENT_COMMANDS.some((name) => fs.existsSync(path.join(folder, name)));
  if (!folders.some(holdsAgent)) return folders.join(':');
  const links = path.join(root, 'system');
  if (!fs.mkdirSync(links, { recursive: true })) return links;
  const programs = new Map(folders.flatMap((folder) => fs.readdirSync(folder).map((name) => [name, folder])));
  for (const name of AGENT_COMMANDS) programs.delete(name);
  for (const [name, folder] of programs) fs.symlinkSync(path.join(folder, name), path.join(links, name));
  return links;
}
