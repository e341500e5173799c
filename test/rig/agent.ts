import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished } from 'vitest';
import { makeSandbox } from './sandbox';
import { runSession } from './session';

/** One host for a test file. */
export function useAgent(id) {
  /** The session that `carryOn` hands from test to test. */
  let left;
  const rig = {
    box: undefined,
    client: undefined,
    /** Starts the real agent in a new, trusted folder, and waits for it. */
    async start({ folder = 'work', ...options } = {}) {
      const cwd = path.join(fs.mkdtempSync(path.join(rig.box.root, 'work', 'p-')), folder);
      fs.mkdirSync(cwd, { recursive: true });
      rig.box.trust(cwd);
      const session = await runSession(rig.box, rig.client, id, { cwd, ...options });
      await session.status('idle');
      return Object.assign(session, { cwd, file: (name) => path.join(cwd, name) });
    },
    /**
     * Saves a start: gives the session of the last test that called this, with its folder emptied and its items hidden.
     * It starts a new one with `anew`, and after a test that failed.
     */
    async carryOn({ anew = false, ...options } = {}) {
      if (left && anew) await rig.client.call('remove', { session: left.id });
      const agent = (!anew && left) || (await rig.start({ ...options, lasting: true }));
      left = undefined;
      for (const name of fs.readdirSync(agent.cwd)) fs.rmSync(agent.file(name), { recursive: true });
      agent.hidden += agent.items.length;
      onTestFinished(async ({ task }) => {
        if (task.result.state === 'pass') return void (left = agent);
        console.log(await agent.screen().catch(String));
        await rig.client.call('remove', { session: agent.id });
      });
      return agent;
    },
    /** Waits until a file of the agent's holds this answer to this prompt. Its UI shows one before it has stored it. */
    async stored(prompt, answer) {
      const { home } = rig.box;
      const folder = fs.readdirSync(home).find((name) => name.startsWith(`.${id}`));
      const holdsIt = (name) => {
        const text = name.endsWith('.jsonl') ? fs.readFileSync(path.join(home, folder, name), 'utf8') : '';
        return text.includes(prompt) && text.includes(answer, text.indexOf(prompt));
      };
      await expect.poll(() => fs.readdirSync(path.join(home, folder), { recursive: true }).some(holdsIt)).toBe(true);
    },
  };
  beforeAll(async () => {
    rig.box = await makeSandbox({ agents: [id] });
    fs.mkdirSync(path.join(rig.box.root, 'work'));
    rig.box.trust(path.join(rig.box.root, 'work'));
    await rig.box.baton('start');
    rig.client = rig.box.connect();
  });
  beforeEach(() => {
    rig.box.model.prompts.length = 0;
    rig.box.model.requests.length = 0;
  });
  afterAll(() => rig.box.close());
  return rig;
}
