import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Client } from '../../src/client/client';
import { Connection } from '../../src/host/connection';
import { REMOTE_WINDOW } from '../../src/protocol/channel';
import { TIMELINE_ITEMS } from '../../src/protocol/limits';
import { OVERVIEW } from '../../src/protocol/messages';
import { reduceOverview } from '../../src/protocol/overview';
import { EMPTY_TIMELINE, reduceTimeline } from '../../src/protocol/timeline';
import { Topic } from '../../src/protocol/topic';
import { manualPipe } from '../rig/pipe';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** The host's real topics and connections, and a real client, on a link that the test moves and cuts. */
function world(handlers = {}) {
  const host = { overview: undefined, timeline: undefined, pipe: undefined };
  const restart = () => {
    const overview = host.overview?.state ?? { machine: 'desk', sessions: [], problems: [] };
    host.overview = new Topic(OVERVIEW, overview, reduceOverview);
    host.timeline = new Topic('s', host.timeline?.state ?? EMPTY_TIMELINE, reduceTimeline);
    host.pipe?.cut();
  };
  restart();
  const dial = async () => {
    host.pipe = manualPipe();
    const sessions = { follow: async () => ({ timeline: { topic: host.timeline } }), setPresence() {} };
    new Connection(
      host.pipe.far,
      { role: 'device', name: 'Phone' },
      { overview: host.overview, sessions, handlers, log() {} },
    );
    return host.pipe.near;
  };
  const client = new Client({ dial, window: REMOTE_WINDOW });
  const settle = async () => {
    client.wake();
    do await vi.advanceTimersByTimeAsync(0);
    while (host.pipe.step(100));
  };
  return { host, client, restart, settle };
}

const id = fc.constantFrom('a', 'b', 'c', 'd');
const text = fc.tuple(fc.string(), fc.constantFrom(1, 1, 1, 400, 20_000)).map(([part, times]) => part.repeat(times));
const step = fc.oneof(
  {
    weight: 3,
    arbitrary: fc.record({ timeline: fc.record({ type: fc.constant('put'), item: fc.record({ id, text }) }) }),
  },
  fc.record({ timeline: fc.record({ type: fc.constantFrom('append', 'drop', 'from a newer host'), id, text }) }),
  fc.record({ overview: fc.record({ type: fc.constant('add'), session: fc.record({ id, name: text }) }) }),
  fc.record({
    overview: fc.record({ type: fc.constantFrom('update', 'remove'), id, values: fc.record({ name: text }) }),
  }),
  { weight: 4, arbitrary: fc.record({ move: fc.integer({ min: 1, max: 6 }) }) },
  fc.record({ event: fc.constantFrom('cut', 'cut', 'restart', 'reopen', 'prompt', 'prompt') }),
);

test("for any actions and any disconnects, a client's state equals the host's, and its prompts come in order", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 80, size: 'max' }), async (steps) => {
      const heard = new Map();
      const sent = [];
      const { host, client, restart, settle } = world({ prompt: (args) => void heard.set(args.id, args.text) });
      let view = client.timeline('s');
      await vi.advanceTimersByTimeAsync(0);
      for (const { timeline, overview, move, event } of steps) {
        if (timeline) host.timeline.dispatch(timeline);
        if (overview) host.overview.dispatch(overview);
        if (event === 'cut') host.pipe.cut();
        if (event === 'restart') restart();
        if (event === 'reopen') view = (view.close(), client.timeline('s'));
        if (event === 'prompt')
          void client.post('prompt', { session: 's', text: sent[sent.push(`${sent.length}`) - 1] });
        if (!move) continue;
        await vi.advanceTimersByTimeAsync(150);
        host.pipe.step(move);
      }
      await settle();
      expect(client.overview.value).toEqual(host.overview.state);
      expect(view.state.value).toEqual(host.timeline.state);
      expect([...heard.values()]).toEqual(sent);
      expect(client.outbox.letters.value).toEqual([]);
      client.close();
    }),
    { seed: 3, numRuns: 150 },
  );
});

test('a client that returns gets only what it missed', async () => {
  const { host, client, settle } = world();
  const view = client.timeline('s');
  host.timeline.dispatch({ type: 'put', item: { id: 'long', text: 'x'.repeat(50_000) } });
  await settle();
  const [long] = view.state.value.items;
  host.pipe.cut();
  host.timeline.dispatch({ type: 'put', item: { id: 'missed', text: '' } });
  await settle();
  expect(view.state.value.items[0]).toBe(long);
  expect(view.state.value.items[1].id).toBe('missed');
});

test('older pages stay joined to the newest items as more come', async () => {
  const all = Array.from({ length: TIMELINE_ITEMS + 150 }, (_, index) => ({ id: `${index}`, cursor: `${index}` }));
  const page = ({ before }) => ({ items: all.slice(Math.max(0, before - 60), before), older: before > 60 });
  const { host, client, settle } = world({ page });
  const view = client.timeline('s');
  const put = (items) => items.forEach((item) => host.timeline.dispatch({ type: 'put', item }));
  put(all.slice(0, -50));
  await settle();
  for (const more of [all.slice(-50, -20), all.slice(-20)]) {
    const loaded = view.loadOlder();
    put(more);
    await settle();
    await loaded;
  }
  expect(view.state.value).toMatchObject({ items: all, older: false });
});

test.each([
  ['nothing comes', () => {}],
  ['what was sent before the lock still comes', (deliver) => deliver()],
  ['more events wake it', (_, client) => setTimeout(() => client.wake(), 1200)],
])('after a wake, a silent link is dialled again within 2 s, though %s', async (_, meanwhile) => {
  const { host, client, settle } = world();
  await settle();
  const silent = host.pipe;
  host.overview.dispatch({ type: 'add', session: { id: 'before' } });
  await vi.advanceTimersByTimeAsync(100);
  const buffered = silent.far.outgoing.splice(0);
  expect(buffered).not.toEqual([]);
  host.overview.dispatch({ type: 'add', session: { id: 'missed' } });

  client.wake();
  meanwhile(() => buffered.forEach((frame) => silent.near.onframe(frame)), client);
  await vi.advanceTimersByTimeAsync(2000);
  expect([host.pipe === silent, client.current.value]).toEqual([false, false]);

  const carry = async (from, to) => {
    for (const frame of from.outgoing.splice(0)) to.onframe(frame);
    await vi.advanceTimersByTimeAsync(0);
  };
  await carry(host.pipe.near, host.pipe.far);
  await carry(host.pipe.far, host.pipe.near);
  expect([client.current.value, client.overview.value]).toEqual([true, host.overview.state]);
});

test('a wake keeps a link that answers', async () => {
  const { host, client, settle } = world();
  await settle();
  const { pipe } = host;
  await settle();
  await vi.advanceTimersByTimeAsync(15_000);
  expect([host.pipe === pipe, client.current.value]).toEqual([true, true]);
});

test('a link that swallows everything is given up, and the client comes back by itself', async () => {
  const { host, client, settle } = world();
  await settle();
  const silent = host.pipe;
  await vi.advanceTimersByTimeAsync(30_050);
  expect(client.link.value).toMatchObject({ state: 'offline', message: 'The host stopped answering.' });
  await vi.advanceTimersByTimeAsync(100);
  expect(host.pipe).not.toBe(silent);
  await settle();
  expect(client.link.value.state).toBe('online');
});
