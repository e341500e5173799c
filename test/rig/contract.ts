// What every agent must do, as one set of cases. Each agent has a test file of its own, so that they run side by side.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { useAgent } from './agent';

/**
 * `dialog` matches the agent's own approval dialog, where Enter allows. `inputBox` matches its own UI at the prompt,
 * and is needed only for an agent that hands over.
 */
export function contract(id, { dialog, inputBox = undefined }) {
  const rig = useAgent(id);
  const prompts = () => rig.box.model.prompts.map((prompt) => prompt.trim());
  const call = (command, agent, more = {}) =>
    rig.client.call(command, { session: agent.id, launch: agent.state.launch, ...more });
  const tools = (agent) => agent.items.filter(({ kind }) => kind === 'tool');

  /** A case, after which the live timeline must equal the one in the agent's store. */
  const holds = (name, play, anew = false) =>
    test(`${id}: ${name}`, async () => {
      const agent = await rig.carryOn({ anew });
      await play(agent);
      await agent.status('idle');
      await agent.matchesStore();
      expect(agent.state.requests).toEqual([]);
    });
  /** The same in a new session: a first turn goes other ways, since the agent has stored nothing yet. */
  const holdsAtOnce = (name, play) => holds(name, play, true);

  async function chat(agent, text) {
    await agent.send(text);
    await agent.said(`You said: ${text}`);
  }

  holds('a prompt gets its answer', async (agent) => {
    await chat(agent, 'héllo 日本');
    expect(agent.items.map(({ kind, text, by }) => [kind, text, by])).toEqual([
      ['user', 'héllo 日本', 'Desk'],
      ['assistant', 'You said: héllo 日本', undefined],
    ]);
  });

  holds('an answer streams', async (agent) => {
    await agent.send('mock:gate stream');
    await agent.until(() => agent.texts('assistant').join().trim() === 'Before the gate.');
    await expect.poll(() => agent.state.status).toBe('working');
    rig.box.model.release('stream');
    await agent.said('After the gate.');
    expect(agent.texts('assistant')).toEqual(['Before the gate.\nAfter the gate.']);
  });

  holds('three prompts queue behind a turn, and run in order', async (agent) => {
    await agent.send('mock:gate queue');
    await agent.until(() => agent.texts('assistant').length);
    for (const text of ['one', 'two', 'three']) await agent.send(text);
    await agent.until(() => agent.queue.length === 3);
    rig.box.model.release('queue');
    await agent.said('You said: three');
    expect(prompts()).toEqual(['mock:gate queue', 'one', 'two', 'three']);
    expect(agent.items.map(({ kind }) => kind).join(' ')).toBe('user assistant '.repeat(4).trim());
  });

  holds('an allowed command runs once', async (agent) => {
    await agent.send('mock:bash mktemp ran.XXXX');
    const request = await agent.request();
    expect(request.command).toContain('mktemp ran.XXXX');
    expect([agent.state.status, fs.readdirSync(agent.cwd)]).toEqual(['needs-you', []]);
    expect(await agent.answer(request, 'allow')).toBe('delivered');
    expect(await agent.answer(request, 'deny')).toBe('too-late');
    await agent.said('Tool finished');
    expect(fs.readdirSync(agent.cwd)).toHaveLength(1);
    expect(tools(agent)).toMatchObject([{ by: 'Desk', tool: { state: 'done' } }]);
  });

  holds('`baton` does not take it for the user', async (agent) => {
    await agent.send(`mock:bash sh -c '${rig.box.paths.launcher} answer ${agent.id} 1 allow 2> said; true'`);
    await agent.answer(await agent.request(), 'allow');
    await agent.said('Tool finished');
    expect(fs.readFileSync(agent.file('said'), 'utf8')).toContain('An agent cannot see or drive sessions');
  });

  holds('a denied command never runs', async (agent) => {
    await agent.send('mock:bash touch never');
    expect(await agent.answer(await agent.request(), 'deny')).toBe('delivered');
    await agent.until(() => agent.state.status === 'idle' && tools(agent)[0]?.tool.state === 'denied');
    await chat(agent, 'carry on');
    expect(fs.readdirSync(agent.cwd)).toEqual([]);
  });

  holdsAtOnce('interrupting twice is once, and pauses the queue', async (agent) => {
    await agent.send('mock:gate never');
    await agent.until(() => agent.texts('assistant').length);
    await agent.send('queued');
    await Promise.all([agent.interrupt(), agent.interrupt()]);
    await agent.until(() => agent.state.status === 'idle' && agent.timeline.state.value.paused);
    expect(agent.queue).toMatchObject([{ text: 'queued' }]);
    await call('resumeQueue', agent);
    await agent.said('You said: queued');
    expect(prompts()).toEqual(['mock:gate never', 'queued']);
  });

  holds('an API error shows as a notice, and the session goes on', async (agent) => {
    await agent.send('mock:error 400');
    await agent.until(() => agent.state.status === 'idle' && agent.items.some(({ error }) => error));
    expect(agent.texts('notice').join()).toContain('Scripted failure');
    await chat(agent, 'carry on');
  });

  holdsAtOnce("an answer in the agent's own UI counts", async (agent) => {
    await chat(agent, 'first');
    const prompt = 'mock:bash touch own';
    const handsOver = agent.state.can.handover;
    if (handsOver) {
      await call('handOver', agent, { to: 'terminal' });
      await expect.poll(agent.screen).toMatch(inputBox);
      agent.keys(prompt);
      await expect.poll(agent.screen).toContain(prompt);
      await agent.insist('\r', () => prompts().includes(prompt), 1000);
    } else {
      await agent.send(prompt);
      await agent.request();
    }
    await expect.poll(agent.screen).toMatch(dialog);
    await agent.press('\r', dialog);
    if (handsOver) {
      await expect.poll(agent.screen).toContain('Tool finished');
      await rig.stored(prompt, 'Tool finished');
      await call('handOver', agent, { to: 'chat' });
    }
    await agent.said('Tool finished');
    expect(fs.readdirSync(agent.cwd)).toEqual(['own']);
    expect(agent.texts('user')).toEqual(['first', prompt]);
    expect(tools(agent)).toMatchObject([{ tool: { state: 'done' } }]);
  });

  holds('a crash says so, and loses no prompt', async (agent) => {
    await chat(agent, 'before');
    const { pid } = await rig.client.call('status', {});
    for (const each of processesOf(id, pid, path.join(rig.box.paths.run, 'launches', agent.state.launch))) kill(each);
    await agent.status('failed');
    expect(agent.state.reason).toContain('Resume');
    await agent.send('meanwhile');
    await call('restart', agent);
    await agent.said('You said: meanwhile');
    expect(agent.texts('user')).toEqual(['before', 'meanwhile']);
  });

  holdsAtOnce(
    'a killed host loses neither its turn nor its request, or else says that it was cut off',
    async (agent) => {
      await agent.send('mock:bash echo ran >> log');
      const request = await agent.request();
      const { durable, launch } = agent.state;
      const hostPid = async () => (await rig.client.call('status', {})).pid;
      const pid = await hostPid();
      process.kill(pid, 'SIGKILL');
      if (!durable) await rig.box.baton('start');
      await expect.poll(hostPid).not.toBe(pid);
      if (durable) {
        expect(await agent.answer(request, 'allow')).toBe('delivered');
        await agent.said('Tool finished');
        expect([agent.state.launch, fs.readFileSync(agent.file('log'), 'utf8')]).toEqual([launch, 'ran\n']);
      } else {
        await agent.until(() => agent.state.cutOff);
        await call('restart', agent);
      }
      await chat(agent, 'after');
    },
  );

  holds('a stopped session resumes its conversation, with nothing twice', async (agent) => {
    await chat(agent, 'before');
    const { conversation } = agent.state;
    const shown = agent.items;
    await call('stop', agent);
    await agent.status('exited');
    await call('restart', agent);
    await chat(agent, 'after');
    expect(agent.state.conversation).toBe(conversation);
    expect(agent.items).toEqual([...shown, ...['user', 'assistant'].map((kind) => expect.objectContaining({ kind }))]);
    expect(prompts()).toEqual(['before', 'after']);
  });
}

/** The ids of the agent's processes under the test's own host or its tmux, and of all that they started. */
function processesOf(agent, host, launch) {
  const inTmux = fs
    .readdirSync(launch)
    .filter((name) => name.endsWith('.pid'))
    .map((name) => ({ pid: Number(fs.readFileSync(path.join(launch, name), 'utf8')) }));
  const table = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,command='], { encoding: 'utf8' });
  const rows = [...table.matchAll(/^ *(\d+) +(\d+) (.*)/gm)].map(([, pid, parent, command]) => ({
    pid: +pid,
    parent: +parent,
    command,
  }));
  const childrenOf = (pid) => rows.filter(({ parent }) => parent === pid);
  const family = ({ pid }) => [pid, ...childrenOf(pid).flatMap(family)];
  const runsAgent = new RegExp(`(^|bin/)${agent}( |$)`);
  return [...inTmux, ...childrenOf(host).filter(({ command }) => runsAgent.test(command))].flatMap(family);
}

function kill(pid) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    // It went with its parent.
    if (error.code !== 'ESRCH') throw error;
  }
}
