// The host's calls to a window, which is scripted here, and the verdict's way into a push.
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { generateVAPIDKeys } from 'web-push';
import { expect, onTestFinished, test } from 'vitest';
import { when } from '../../src/client/when';
import { verdictText } from '../../src/protocol/verdict';
import { pairDevice } from '../rig/device';
import { startPushService } from '../rig/push';
import { makeSandbox } from '../rig/sandbox';

test('a push carries the verdict, and a window that is untrusted, silent or closed checks nothing', async () => {
  const box = await makeSandbox();
  const service = await startPushService(box);
  onTestFinished(() => (service.close(), box.close()));
  execFileSync('git', ['init', '-q'], { cwd: box.project, env: box.env });
  const { id: session } = await box.baton('run', 'claude', '--detach', '--json');
  const [desk, window] = [box.connect(), box.connect()];
  const { client: phone, origin, keys } = await pairDevice((await desk.call('pair', {})).url);
  onTestFinished(() => phone.close());
  const vapid = generateVAPIDKeys();
  const { address, pushes } = service.subscribe(vapid.publicKey);
  await phone.call('setPush', { previews: true, subscription: { ...address, vapid, origin, machine: keys.hostKey } });

  /** Gives the body of the push for a turn that writes this file. */
  async function turn(name) {
    pushes.length = 0;
    await phone.post('prompt', { session, text: `mock:write ${name}` });
    const { id: request } = await when(() => phone.overview.value.sessions[0].requests[0]);
    await phone.post('answer', { session, request, option: 'allow' });
    const finished = () => pushes.find(({ title }) => title === 'claude has finished');
    await expect.poll(finished).toBeDefined();
    return finished().body;
  }
  const reason = async () => (await phone.call('verdicts', { session })).verdicts.at(-1).reason;
  const announce = (can) => window.call('announce', { folders: [box.project], can, unsaved: [], tests: false });

  await announce([]);
  expect(await turn('a.ts')).toMatch(/^1 file changed · not checked — /);
  await expect(phone.call('runTask', { session, name: 'test' })).rejects.toMatchObject({ code: 'no-editor' });

  // It leaves the question at the turn's start unanswered, until the host takes that back.
  await announce(['diagnostics']);
  const asks = [];
  const fault = { path: path.join(box.project, 'b.ts'), line: 1, message: 'Wrong', source: '', text: 'hello' };
  window.onAsk = ({ id, question }) => {
    asks.push(question);
    if (question === 'check')
      void window.call('tell', { ask: id, value: { looked: [fault.path], faults: [fault] }, done: true });
  };
  expect(await turn('b.ts')).toMatch(/^1 file changed · 1 new error — /);
  expect(new Set(asks)).toEqual(new Set(['errors', 'check', undefined]));

  // An undone turn has no errors to fix, until the undo is undone.
  const { revision: since } = await phone.call('verdicts', { session });
  const undo = async (id, step) => {
    await phone.call('undo', { id, session, step, confirmed: true });
    return verdictText((await phone.call('verdicts', { session, since })).verdicts.at(-1));
  };
  expect(await undo('back')).toBe('1 file changed · undone');
  expect(phone.overview.value.sessions[0].verdict).toMatchObject({ text: '', bad: false });
  expect(await undo('forth', 'back')).toBe('1 file changed · 1 new error');
  await expect.poll(() => phone.overview.value.sessions[0].verdict).toMatchObject({ bad: true });

  window.onAsk = ({ question }) => question === 'check' && window.close();
  await phone.call('setPush', { previews: false });
  expect(await turn('c.ts')).toBe('Tap to open.');
  expect(await reason()).toBe('The editor window was closed.');
});
