// `BATON_CHAOS=long` runs 1,000 cuts and 100 kills. `BATON_CHAOS_SEED` picks other faults.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Client } from '../../src/client/client';
import { dialHost } from '../../src/local/dial';
import { REMOTE_WINDOW } from '../../src/protocol/channel';
import { pairKey } from '../rig/device';
import { faultyLink } from '../rig/faulty';
import { makeSandbox } from '../rig/sandbox';
import { runSession, watchSession } from '../rig/session';

const LONG = process.env.BATON_CHAOS === 'long';
const [CUTS, KILLS] = LONG ? [1000, 100] : [40, 4];
const AGENTS = ['claude', 'codex', 'opencode'];

let seed = Number(process.env.BATON_CHAOS_SEED ?? 1);
const random = (below) => Math.floor(((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32) * below);
const pick = (list) => list[random(list.length)];
const ignore = () => {};

/** A desk and two phones, each on a link that can fail, and each following every session. */
async function connectAll(box, ids) {
  const phone = async () => (await pairKey((await box.baton('pair', '--json')).url)).dial;
  return [() => dialHost(box.paths), await phone(), await phone()].map((dial) => {
    const link = faultyLink(() => dial());
    const client = new Client({ dial: link.dial, window: REMOTE_WINDOW });
    onTestFinished(() => client.close());
    return { link, client, views: ids.map((id) => watchSession(client, id)), answered: new Set() };
  });
}

async function wholeHistory(client, session) {
  const pages = [await client.call('page', { session })];
  while (pages[0].older) pages.unshift(await client.call('page', { session, before: pages[0].items[0].cursor }));
  return [...new Map(pages.flatMap(({ items }) => items.map((item) => [item.id, item]))).values()];
}

test('cuts, stalls and kills lose no prompt and double nothing', { timeout: LONG ? 3_600_000 : 300_000 }, async () => {
  const box = await makeSandbox({ agents: AGENTS });
  onTestFinished(box.close);
  await box.baton('start');
  const steady = box.connect();
  const sessions = [];
  for (const agent of AGENTS) sessions.push(await runSession(box, steady, agent));
  for (const session of sessions) await session.status('idle');
  const launches = sessions.map(({ state }) => state.launch);
  const users = await connectAll(
    box,
    sessions.map(({ id }) => id),
  );

  const sent = [];
  const answers = [];
  const unconfirmed = new Set();

  function prompt() {
    const [user, index] = [pick(users), random(sessions.length)];
    if (sessions[index].queue.length + user.client.outbox.letters.value.length > 2) return;
    const tag = `tag-${sent.length}`;
    const text = random(3) ? `say ${tag}` : `mock:bash echo ${tag} >> log`;
    sent.push({ user, index, tag, text, acknowledged: user.views[index].send(text) });
  }

  /** Everyone answers what they see, at once, and someone clears what is in doubt. */
  function attend() {
    for (const { views, answered } of users) {
      for (const view of views) {
        for (const request of view.state?.requests.filter(({ id, state }) => state === 'open' && !answered.has(id)) ??
          []) {
          const option = random(4) ? 'allow' : 'deny';
          answered.add(request.id);
          const result = view.answer(request, option).catch(ignore);
          answers.push({ tag: /tag-\d+/.exec(request.command)[0], option, result });
          void result.then(() => answered.delete(request.id));
        }
      }
    }
    for (const { id: session, queue, timeline } of sessions) {
      for (const { id, text } of queue.filter(({ state }) => state === 'unconfirmed')) {
        unconfirmed.add(text);
        steady.call('cancelPrompt', { session, prompt: id }).catch(ignore);
      }
      if (timeline.state.value?.paused) steady.call('resumeQueue', { session }).catch(ignore);
    }
  }

  async function kill() {
    const hostPid = async () => (steady.wake(), (await steady.call('status', {})).pid);
    const pid = await hostPid();
    process.kill(pid, 'SIGKILL');
    await box.baton('start');
    await expect.poll(hostPid).not.toBe(pid);
    for (const { client } of users) client.wake();
  }

  for (let cuts = 0, kills = 0; kills < KILLS;) {
    // The pauses are the random points at which faults strike.
    await sleep(random(100));
    prompt();
    attend();
    if (cuts >= ((kills + 1) * CUTS) / KILLS) await kill().then(() => kills++);
    else if (random(2)) cuts += Number(pick(users).link.cut());
    else if (!random(3)) pick(users).link.stall(random(1000));
  }

  await Promise.all(sent.map(({ acknowledged }) => acknowledged));
  const calm = () => {
    attend();
    const busy = sessions.filter(({ state, queue }) => state.status !== 'idle' || queue.length);
    expect(busy.map(({ state, queue }) => ({ ...state, queue }))).toEqual([]);
    for (const { client, views } of users) {
      expect(client.overview.value.sessions).toEqual(steady.overview.value.sessions);
      expect(views.map(({ timeline }) => timeline.state.value)).toEqual(
        sessions.map(({ timeline }) => timeline.state.value),
      );
    }
  };
  await vi.waitFor(calm, { timeout: 90_000, interval: 100 });
  expect(sessions.map(({ state }) => state.launch)).toEqual(launches);

  for (const [index, { id }] of sessions.entries()) {
    await vi.waitFor(async () => {
      const heard = (await wholeHistory(steady, id)).filter(({ kind }) => kind === 'user').map(({ text }) => text);
      const own = sent.filter((each) => each.index === index);
      expect(heard.filter((text) => !own.some((each) => each.text === text))).toEqual([]);
      for (const user of users) {
        const texts = own.filter((each) => each.user === user).map(({ text }) => text);
        const due = texts.filter((text) => !unconfirmed.has(text) || heard.includes(text));
        expect(heard.filter((text) => texts.includes(text))).toEqual(due);
      }
    }, 10_000);
  }

  const ran = fs
    .readFileSync(path.join(box.project, 'log'), { encoding: 'utf8', flag: 'a+' })
    .split('\n')
    .filter(Boolean);
  const results = await Promise.all(answers.map(async (answer) => ({ ...answer, result: await answer.result })));
  const counted = results.filter(({ result }) => result === 'delivered');
  expect(ran).toEqual([...new Set(ran)]);
  expect(new Set(counted.map(({ tag }) => tag)).size).toBe(counted.length);
  expect(counted.filter(({ tag, option }) => ran.includes(tag) !== (option === 'allow'))).toEqual([]);
  expect(ran.filter((tag) => !results.some((answer) => answer.tag === tag && answer.option === 'allow'))).toEqual([]);
  const requests = new Set(answers.map(({ tag }) => tag)).size;
  console.log(
    `${CUTS} cuts, ${KILLS} kills: ${sent.length} prompts, ${unconfirmed.size} unconfirmed, ${requests} requests`,
  );
});
