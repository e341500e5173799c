// A product has a `name`, its `files`, and `start`, which gives a server. That has its page and a bash terminal through
// any port. One that `resumes` lets a terminal `leave` and `rejoin`. One with `transcripts` can `show` one from its
// `home`, at a route or by a tap on a row there.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { Client } from '../src/client/client';
import { installApp } from '../src/local/app';
import { NODE_FLAGS } from '../src/local/launch';
import { REMOTE_WINDOW } from '../src/protocol/channel';
import { pairKey } from '../test/rig/device';
import { ROOT } from '../test/rig/sandbox';
import { packaged } from '../test/rig/vscode';
import { poll } from './measures.mjs';

export const SIZE = { cols: 80, rows: 24 };

function treeOf(pid) {
  try {
    const read = (task) => fs.readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').match(/\d+/g) ?? [];
    return [pid, ...fs.readdirSync(`/proc/${pid}/task`).flatMap(read).map(Number).flatMap(treeOf)];
  } catch {
    return [];
  }
}

/** Runs a program until the end of the run, which ends all that it started. */
export function launch([file, ...args], options, defer) {
  const child = spawn(file, args, { ...options, stdio: ['pipe', 'ignore', 'ignore'] });
  const exited = once(child, 'exit');
  defer(() => {
    const pids = child.exitCode === null && !child.signalCode ? treeOf(child.pid) : [];
    return Promise.allSettled([exited, ...pids.map(async (pid) => process.kill(pid, 'SIGKILL'))]);
  });
  return child.pid;
}

/** Waits for a server's first answer. A refused `fetch` would take too much of the processor from it. */
export async function answers(port, route) {
  const listens = () => {
    const socket = net.connect(port, '127.0.0.1');
    return once(socket, 'connect').then(
      () => socket.destroy(),
      () => false,
    );
  };
  await poll(listens);
  await poll(async () => (await fetch(`http://127.0.0.1:${port}${route}`, { headers: { connection: 'close' } })).ok);
}

export async function baton(box) {
  // The first start ever copies and compiles the code, and makes the keys.
  const port = Number(new URL((await box.baton('start', '--json')).url).port);
  const app = installApp(box.paths, `${ROOT}/dist`);
  await poll(() => fs.readdirSync(app).some((name) => name.endsWith('.cache')), 100);
  await box.baton('stop');
  const command = [
    process.execPath,
    ...NODE_FLAGS,
    path.join(app, 'host.js'),
    JSON.stringify({ home: box.paths.home, location: 'background' }),
  ];
  const link = async (port) => Object.assign(new URL((await box.baton('pair', '--json')).url), { port }).href;

  async function terminal(port, onText, runtime) {
    const { id } = await box.baton('run', 'shell', '--runtime', runtime, '--json');
    const { dial } = await pairKey(await link(port));
    let client, stream;
    const rejoin = () => {
      client = new Client({ dial, window: REMOTE_WINDOW });
      stream = client.terminal(id, { resize() {}, write: (text, parsed) => (onText(text), parsed()) }, SIZE);
    };
    rejoin();
    const leave = () => client.close();
    return { send: (keys) => stream.input(keys), leave, rejoin, close: () => (leave(), box.baton('remove', id)) };
  }

  return {
    name: 'Baton',
    files: packaged,
    home: box.home,
    async start(defer, runtime = 'auto') {
      const pid = launch(command, { cwd: box.paths.home, env: box.env }, defer);
      defer(() => box.baton('stop'));
      await answers(port, '/');
      return {
        pid,
        port,
        page: async (port) => ({ url: await link(port), selector: 'button:has-text("New session")' }),
        terminal: (port, onText) => terminal(port, onText, runtime),
        show: () => ({ route: '/#view=history', row: '.panes .row' }),
      };
    },
  };
}
