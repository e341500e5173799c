// A scripted ACP agent with Cursor's additions. The prompt picks the scene, and `state` the faults.
const { spawn } = require('node:child_process');
const readline = require('node:readline');

module.exports = ({ args, state, save }) => {
  if (args[0] === 'login') return save({ signedOut: state.signedOut === 'for good' });
  const sessionId = 'scripted';
  const [waiting, got] = [new Map(), []];
  const put = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
  const update = (sessionUpdate, more) =>
    put({ method: 'session/update', params: { sessionId, update: { sessionUpdate, ...more } } });
  const say = (text) => update('agent_message_chunk', { content: { type: 'text', text } });
  const ask = (method, params) =>
    new Promise((resolve) => {
      const id = `ask-${waiting.size}`;
      waiting.set(id, resolve);
      put({ id, method, params });
    });
  const tell = async (method, params) => say(JSON.stringify((await ask(method, params)).outcome));
  const permit = (options) =>
    tell('session/request_permission', {
      sessionId,
      options,
      toolCall: { toolCallId: 'c', kind: 'execute', title: 'make' },
    });
  const choices = ['red', 'blue'].map((label) => ({ id: `id-${label}`, label }));
  const todo = (id, status) => ({ id, content: id, status });

  const scenes = {
    run: () =>
      permit(['allow_always', 'reject_once', 'allow_once'].map((kind) => ({ kind, optionId: `${kind}!`, name: kind }))),
    question: () => tell('cursor/ask_question', { questions: [{ id: 'q', prompt: 'Which?', options: choices }] }),
    plan: () => tell('cursor/create_plan', { plan: '# Plan' }),
    async todos() {
      await ask('cursor/update_todos', { todos: [todo('a', 'pending'), todo('b', 'in_progress')] });
      await ask('cursor/update_todos', { todos: [todo('a', 'completed')], merge: true });
      await ask('cursor/task', {});
      say('Listed');
    },
    garbage() {
      say('Before ');
      console.log('Loading…\n{"half":\n[1]\nnull\n\u001b[31m');
      update('from_the_future', {});
      say('after');
    },
    limit: () => Promise.reject({ code: 429, message: 'Slow down' }),
    deaf: () => new Promise(() => say('Working')),
    child: () => say(`Child ${spawn('sleep', ['300'], { stdio: 'inherit' }).pid}`),
    crash() {
      say('Last words');
      update('tool_call', { toolCallId: 'c', title: 'Work' });
      console.error('out of cheese');
      process.exit(3);
    },
    linger() {
      process.on('SIGHUP', () => {}).stdin.on('end', () => save({ closed: true }));
      say('Lingering');
    },
    password: () => say(`Password ${process.env.OPENCODE_SERVER_PASSWORD}`),
  };

  let busy = false;
  const availableModes = ['agent', 'plan'].map((id) => ({ id, name: id }));
  const options = (currentValue) => [
    {
      id: 'think',
      name: 'Effort',
      category: 'thought_level',
      type: 'select',
      currentValue,
      options: ['low', 'high'].map((value) => ({ value, name: value })),
    },
  ];
  const methods = {
    initialize: () => (state.mute ? new Promise(() => {}) : { protocolVersion: 1, agentCapabilities: {} }),
    'session/new': () =>
      state.signedOut
        ? Promise.reject({ code: -32000, message: 'Authentication required' })
        : { sessionId, modes: { currentModeId: 'agent', availableModes }, configOptions: options('low') },
    'session/set_config_option': ({ value }) => ({ configOptions: options(value) }),
    async 'session/prompt'({ prompt: [{ text }] }) {
      if (busy) return Promise.reject({ code: -32600, message: 'A turn is running' });
      busy = true;
      try {
        await (scenes[text] ?? (() => say(`You said: ${text}`)))();
      } finally {
        busy = false;
      }
      return { stopReason: 'end_turn' };
    },
  };

  readline.createInterface(process.stdin).on('line', (line) => {
    const { id, method, params, result } = JSON.parse(line);
    if (!method) return waiting.get(id)?.(result);
    save({ got: (got.push([method, params]), got) });
    if (id === undefined) return;
    Promise.resolve(methods[method]?.(params) ?? {}).then(
      (answer) => put({ id, result: answer }),
      (error) => put({ id, error }),
    );
  });
};
