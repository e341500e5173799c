import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { Api } from '../../src/agents/opencode/api';

export const toolsOf = (agent) => agent.items.filter(({ kind }) => kind === 'tool');

/** What a session's launch keeps about its server. */
export function serverOf(box, agent) {
  const file = path.join(box.paths.run, 'launches', agent.state.launch, 'server.json');
  const address = JSON.parse(fs.readFileSync(file, 'utf8'));
  return { ...address, api: new Api(address, agent.cwd) };
}

/** A server that the user started by hand, for one test. */
export async function usersServer(box, password) {
  const env = { ...box.env, OPENCODE_SERVER_PASSWORD: password };
  const child = spawn(path.join(box.bin, 'opencode'), ['serve'], { cwd: box.project, env });
  const closed = once(child, 'close');
  const stop = () => (child.kill('SIGKILL'), closed);
  onTestFinished(async () => void (await stop()));
  let output = '';
  child.stdout.on('data', (data) => (output += data));
  await expect.poll(() => output).toMatch(/http:\S+\n/);
  const [url] = /http:\S+/.exec(output);
  const api = new Api({ url, username: 'opencode', password }, box.project);
  return { url, api, stop };
}
