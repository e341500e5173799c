// What is measured. Each product starts a server, and then gives its page and a bash terminal through any port.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import WebSocket from 'ws';
import { pairDevice } from '../test/rig/device';
import { poll } from './measures.mjs';

const SIZE = { cols: 80, rows: 24 };

export const baton = (box) => ({
  async start() {
    const { pid, url } = await box.baton('start', '--json');
    const link = async (port) => Object.assign(new URL((await box.baton('pair', '--json')).url), { port }).href;
    return {
      pid,
      port: Number(new URL(url).port),
      stop: () => box.baton('stop'),
      page: async (port) => ({ url: await link(port), selector: 'button:has-text("New session")' }),
      async terminal(port, onText) {
        const { id } = await box.baton('run', 'shell', '--json');
        const { client } = await pairDevice(await link(port));
        const stream = client.terminal(id, { resize() {}, write: (text, parsed) => (onText(text), parsed()) }, SIZE);
        return { send: (keys) => stream.input(keys), close: () => (client.close(), box.baton('remove', id)) };
      },
    };
  },
});

export const ttyd = (box, executable) => ({
  async start() {
    const port = 7681;
    const options = { cwd: box.project, env: box.env, stdio: 'ignore' };
    const child = spawn(executable, ['-i', '127.0.0.1', '-p', String(port), '-W', 'bash'], options);
    const exited = once(child, 'exit');
    await poll(() => fetch(`http://127.0.0.1:${port}/token`).then(Boolean, () => false));
    return {
      pid: child.pid,
      port,
      stop: () => (child.kill('SIGKILL'), exited),
      // The DOM renderer lets the selector see the prompt, and loads the same bytes.
      page: (port) => ({
        url: `http://127.0.0.1:${port}/?rendererType=dom`,
        selector: '.xterm-rows:has-text("READY>")',
      }),
      async terminal(port, onText) {
        const socket = new WebSocket(`ws://127.0.0.1:${port}/ws`, 'tty');
        socket.on('message', (data) => data[0] === 0x30 && onText(data.toString('utf8', 1)));
        await once(socket, 'open');
        socket.send(JSON.stringify({ AuthToken: '', columns: SIZE.cols, rows: SIZE.rows }));
        return { send: (keys) => socket.send(Buffer.from(`0${keys}`)), close: () => socket.terminate() };
      },
    };
  },
});
