// The other tools, as products. Each has a home of its own, and no agent.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import readline from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import which from 'which';
import WebSocket from 'ws';
import { NEWEST } from './history.mjs';
import { poll } from './measures.mjs';
import { answers, launch, SIZE } from './products.mjs';

const at = (port, route) => `http://127.0.0.1:${port}${route}`;

async function api(port, route, { body, token } = {}) {
  const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) };
  const response = await fetch(at(port, route), {
    headers,
    ...(body && { method: 'POST', body: JSON.stringify(body) }),
  });
  if (!response.ok) throw new Error(`${route} answered ${response.status}.`);
  return response.json();
}

async function openSocket(url, onMessage, protocol) {
  const socket = new WebSocket(url, protocol).on('message', onMessage).on('error', () => {});
  await once(socket, 'open');
  return socket;
}

/** A terminal from what attaches to it, which gives `send` and `leave`. */
async function attached(attach) {
  const terminal = { rejoin: async () => Object.assign(terminal, await attach()), close: () => terminal.leave() };
  return terminal.rejoin();
}

const ttyd = ({ run }, executable) => ({
  async start(defer) {
    const port = 7681;
    const pid = run([executable, '-i', '127.0.0.1', '-p', String(port), '-W', 'bash'], defer);
    await answers(port, '/token');
    const attach = async (port, onText) => {
      const output = (data) => data[0] === 0x30 && onText(data.toString('utf8', 1));
      const socket = await openSocket(at(port, '/ws'), output, 'tty');
      socket.send(JSON.stringify({ AuthToken: '', columns: SIZE.cols, rows: SIZE.rows }));
      return { send: (keys) => socket.send(Buffer.from(`0${keys}`)), leave: () => socket.terminate() };
    };
    return {
      pid,
      port,
      // The DOM renderer lets the selector see the prompt, and loads the same bytes.
      page: (port) => ({ url: at(port, '/?rendererType=dom'), selector: '.xterm-rows:has-text("READY>")' }),
      terminal: (port, onText) => attached(() => attach(port, onText)),
    };
  },
});

function cloudcli({ run, project }, root) {
  const port = 3001;
  let token;
  async function signIn() {
    if (token) return token;
    ({ token } = await api(port, '/api/auth/register', { body: { username: 'bench', password: randomUUID() } }));
    await api(port, '/api/user/complete-onboarding', { body: {}, token });
    return token;
  }
  async function attach(port, onText, sessionId) {
    const output = ({ type, data }) => type === 'output' && onText(data);
    const socket = await openSocket(at(port, `/shell?token=${await signIn()}`), (data) => output(JSON.parse(data)));
    const send = (message) => socket.send(JSON.stringify(message));
    send({ type: 'init', projectPath: project, sessionId, isPlainShell: true, initialCommand: 'bash', ...SIZE });
    return { send: (data) => send({ type: 'input', data }), leave: () => socket.terminate() };
  }
  return {
    resumes: true,
    transcripts: true,
    async start(defer) {
      // Its command would look for updates first.
      const env = { HOST: '127.0.0.1', SERVER_PORT: String(port), CLAUDE_CLI_PATH: '/bin/false' };
      const pid = run([process.execPath, `${root}/dist-server/server/index.js`], defer, env);
      await answers(port, '/health');
      return {
        pid,
        port,
        page: async (port) => ({
          url: at(port, '/'),
          selector: 'text=Choose Your',
          storage: { 'auth-token': await signIn() },
        }),
        terminal: (port, onText, id = randomUUID()) => attached(() => attach(port, onText, id)),
        show: (conversation) => ({ route: `/session/${conversation}` }),
      };
    },
  };
}

/** HAPI's terminal belongs to an agent's session. This agent idles, once it has announced its conversation. */
const IDLE_AGENT = `#!${process.execPath}
const settings = process.argv.indexOf('--settings');
if (settings < 0) process.exit();
const { command } = require(process.argv[settings + 1]).hooks.SessionStart[0].hooks[0];
const event = { hook_event_name: 'SessionStart', source: 'resume', session_id: process.env.CONVERSATION, cwd: process.cwd() };
if (event.session_id) require('child_process').execSync(command, { input: JSON.stringify(event) });
setInterval(() => {}, 1e6);`;

function hapi({ run, home, project }, root) {
  const port = 3006;
  const executable = `${root}-linux-${process.arch}/bin/hapi`;
  const env = {
    CLI_API_TOKEN: randomUUID(),
    HAPI_API_URL: at(port, ''),
    HAPI_LISTEN_HOST: '127.0.0.1',
    HAPI_IOS_PUSH: 'off',
    HAPI_ANDROID_PUSH: 'off',
    HAPI_DISABLE_VERSION_HANDOFF: '1',
    HAPI_CLAUDE_PATH: path.join(home, 'agent.cjs'),
  };
  fs.writeFileSync(env.HAPI_CLAUDE_PATH, IDLE_AGENT, { mode: 0o755 });

  async function openSession(defer, CONVERSATION) {
    const { token } = await api(port, '/api/auth', { body: { accessToken: env.CLI_API_TOKEN } });
    const list = async () => (await api(port, '/api/sessions', { token })).sessions;
    const known = (await list()).map(({ id }) => id);
    // Or the session would start a runner that outlives it.
    const runner = run([executable, 'runner', 'start-sync'], defer, env);
    const state = path.join(home, '.hapi/runner.state.json');
    await poll(() => fs.existsSync(state) && fs.readFileSync(state, 'utf8').includes(`"pid": ${runner}`), 50);
    await sleep(1000);
    run([executable, 'claude'], defer, { ...env, CONVERSATION });
    let session;
    await poll(async () => (session = (await list()).find(({ id, active }) => active && !known.includes(id))), 50);
    return { token, sessionId: session.id };
  }

  /** Socket.IO's frames: 0 opens, 2 and 3 are ping and pong, 40 joins a namespace and 42 is an event. */
  async function attach(port, onText, { token, sessionId }, terminalId) {
    const emit = (socket, name, values) =>
      socket.send(`42/terminal,${JSON.stringify([name, { terminalId, ...values }])}`);
    const socket = await openSocket(at(port, '/socket.io/?EIO=4&transport=websocket'), function (data) {
      const [, kind, body] = /^(\d+)(?:\/terminal,)?(.*)/s.exec(data);
      if (kind === '0') this.send(`40/terminal,${JSON.stringify({ token })}`);
      if (kind === '2') this.send('3');
      if (kind === '40') emit(this, 'terminal:create', { sessionId, ...SIZE });
      const [name, output] = kind === '42' ? JSON.parse(body) : [];
      if (name === 'terminal:output') onText(output.data);
    });
    return { send: (data) => emit(socket, 'terminal:write', { data }), leave: () => socket.terminate() };
  }

  return {
    resumes: true,
    transcripts: true,
    async start(defer) {
      const pid = run([executable, 'hub', '--no-relay'], defer, env);
      await answers(port, '/health');
      let opened;
      const session = (conversation) => (opened ??= openSession(defer, conversation));
      return {
        pid,
        port,
        async page(port) {
          await session();
          const storage = { [`hapi_access_token::${at(port, '')}`]: env.CLI_API_TOKEN };
          return { url: at(port, '/sessions'), selector: `text=${path.basename(project)}`, storage };
        },
        async terminal(port, onText, id = randomUUID()) {
          const agent = await session();
          return attached(() => attach(port, onText, agent, id));
        },
        // The hub serves only its own database, so this waits until the transcript has been copied there.
        async show(conversation) {
          const { token, sessionId } = await session(conversation);
          const newest = () => api(port, `/api/sessions/${sessionId}/messages?limit=5`, { token });
          await poll(async () => JSON.stringify(await newest()).includes(NEWEST), 500);
          return { route: `/sessions/${sessionId}` };
        },
      };
    },
  };
}

function vibetunnel({ run, project }, root) {
  const port = 4020;
  const body = { command: ['bash'], workingDir: project, name: 'bench-shell', ...SIZE };
  const create = async () => (await api(port, '/api/sessions', { body })).sessionId;
  /** As in its own page, keys go over a WebSocket and output comes as server-sent events. */
  async function attach(port, onText, id) {
    const output = (line) => {
      const [, kind, text] = /^data: \[.*\]$/s.test(line) ? JSON.parse(line.slice(6)) : [];
      if (kind === 'o') onText(text);
    };
    const read = (input) =>
      readline
        .createInterface({ input })
        .on('line', output)
        .on('error', () => {});
    const stream = http.get(at(port, `/api/sessions/${id}/stream`), { agent: false }, read).on('error', () => {});
    const socket = await openSocket(at(port, `/ws/input?sessionId=${id}`), () => {});
    return { send: (keys) => socket.send(keys), leave: () => (socket.terminate(), stream.destroy()) };
  }
  return {
    resumes: true,
    async start(defer) {
      // Its command ends at once in 1.0.0-beta.15.1, so this runs the file behind it.
      const flags = ['--bind', '127.0.0.1', '--port', String(port), '--no-auth', '--no-mdns', '--push-disabled'];
      const pid = run([process.execPath, `${root}/dist/vibetunnel-cli`, ...flags], defer, {}, root);
      await answers(port, '/api/health');
      return {
        pid,
        port,
        page: (port) => create().then(() => ({ url: at(port, '/'), selector: `text=${body.name}` })),
        terminal: (port, onText) => create().then((id) => attached(() => attach(port, onText, id))),
      };
    },
  };
}

const PACKAGES = [
  ['HAPI', '@twsxtd/hapi', hapi],
  ['CloudCLI', '@cloudcli-ai/cloudcli', cloudcli],
  ['VibeTunnel', 'vibetunnel', vibetunnel],
];

/** ttyd if it is on PATH, and those that npm has installed in the folders of BENCH_PEERS. */
export function peersIn(box) {
  function peer(name, make, program, files) {
    const home = fs.mkdtempSync(path.join(box.root, 'peer-'));
    const project = path.join(home, 'bench-project');
    fs.mkdirSync(project);
    for (const file of ['.bashrc', '.bash_profile']) fs.writeFileSync(path.join(home, file), "PS1='READY> '\n");
    const base = { ...box.desktopEnv, HOME: home, TMPDIR: home, TERM: 'xterm-256color', DO_NOT_TRACK: '1' };
    const run = (command, defer, env, cwd = project) => launch(command, { cwd, env: { ...base, ...env } }, defer);
    return { name, home, project, files: () => files, ...make({ run, home, project }, program) };
  }
  const executable = which.sync('ttyd', { nothrow: true });
  const installed = (process.env.BENCH_PEERS?.split(':') ?? []).map((folder) => {
    const modules = path.resolve(folder, 'node_modules');
    const [name, id, make] = PACKAGES.find(([, id]) => fs.existsSync(path.join(modules, id))) ?? [];
    if (!name)
      throw new Error(`${folder} holds none of ${PACKAGES.map(([, id]) => id).join(', ')}. Install one there.`);
    const { version } = JSON.parse(fs.readFileSync(path.join(modules, id, 'package.json'), 'utf8'));
    return peer(`${name} ${version}`, make, path.join(modules, id), modules);
  });
  return [...(executable ? [peer('ttyd', ttyd, executable, executable)] : []), ...installed];
}
