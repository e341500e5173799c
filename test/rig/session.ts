import { expect, onTestFailed, onTestFinished, vi } from 'vitest';
import { when } from '../../src/client/when';
import { randomId } from '../../src/protocol/ids';

const PATIENCE = 30_000;

/** Starts a session as `baton run` does, for one test unless `lasting`, and gives short ways to drive and watch it. */
export async function runSession(
  box,
  client,
  agent,
  { cwd = box.project, args = [], env = {}, size = undefined, lasting = false } = {},
) {
  const { id } = await client.call('run', { id: randomId(), agent, cwd, args, size, env: { ...box.env, ...env } });
  const session = watchSession(client, id);
  if (lasting) return session;
  onTestFailed(() => console.log(session.lastScreen));
  onTestFinished(async () => {
    session.lastScreen = await session.screen().catch(String);
    await client.call('remove', { session: id }).catch(() => {});
  });
  return session;
}

export function watchSession(client, id) {
  const timeline = client.timeline(id);
  let terminal;
  const session = {
    id,
    timeline,
    lastScreen: '',
    /** How many items earlier tests have left. */
    hidden: 0,
    get state() {
      return client.overview.value?.sessions.find((each) => each.id === id);
    },
    get items() {
      return timeline.state.value?.items.slice(session.hidden) ?? [];
    },
    get queue() {
      return timeline.state.value?.queue ?? [];
    },
    /** The texts of the items of one kind. */
    texts: (kind) => session.items.filter((item) => item.kind === kind).map((item) => item.text),
    commands: () => client.call('slashCommands', { session: id }),
    screen: () => client.call('screen', { session: id }),
    send: (text) => client.post('prompt', { session: id, text }),
    answer: (request, option, more = {}) =>
      client.post('answer', { session: id, request: request.id, option, ...more }),
    /** Waits for the turn that it has to name: the timeline and the model can be ahead of the overview. */
    async interrupt() {
      const turn = session.state.agent === 'shell' ? 'none' : await session.until(() => session.state.turn);
      return client.call('interrupt', { session: id, turn });
    },
    /** Waits until the live timeline equals the one in the agent's store. */
    matchesStore: () =>
      vi.waitFor(
        async () => expect((await client.call('page', { session: id })).items).toEqual(timeline.state.value.items),
        15_000,
      ),
    /** Types into the terminal. */
    keys(data) {
      terminal ??= client.terminal(id, { resize() {}, write: (_, parsed) => parsed() });
      terminal.input(data);
    },
    /** Presses a key until `shown` has left the screen: a dialog ignores keys in its first moment. */
    press: (key, shown) => session.insist(key, async () => !shown.test(await session.screen())),
    /** Types `keys` until `done`, and again after each `pause`. */
    async insist(keys, done, pause = 500) {
      let typed = 0;
      const attempt = async () => {
        if (await done()) return true;
        if (Date.now() - typed < pause) return false;
        typed = Date.now();
        session.keys(keys);
      };
      await expect.poll(attempt, { interval: 50 }).toBe(true);
    },
    /** Waits for a condition on the state. */
    until(probe) {
      let timer;
      const seen = () => JSON.stringify({ ...session.state, ...timeline.state.value });
      const late = new Promise((_, reject) => {
        const error = new Error(`Never true: ${probe}`);
        timer = setTimeout(() => reject(Object.assign(error, { message: `${error.message}\n${seen()}` })), PATIENCE);
      });
      return Promise.race([when(probe), late]).finally(() => clearTimeout(timer));
    },
    status: (status) => session.until(() => session.state?.status === status),
    request: (kind = 'approval') =>
      session.until(() => session.state?.requests.find((each) => each.kind === kind && each.state !== 'sending')),
    /** Waits until the agent has stored an answer that holds `text`, and is idle. */
    said: (text) =>
      session.until(
        () =>
          session.state?.status === 'idle' &&
          session.items.some((item) => item.kind === 'assistant' && item.cursor && item.text.includes(text)),
      ),
  };
  return session;
}
