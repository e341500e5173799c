// The command line as an agent uses it, and with the requests that only a real agent raises.
import fs from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { listenAsHost } from '../../src/local/listen';
import { Channel, LOCAL_WINDOW } from '../../src/protocol/channel';
import { useAgent } from '../rig/agent';
import { makeSandbox } from '../rig/sandbox';

describe('with Claude Code', () => {
  const rig = useAgent('claude');

  test('questions take labels in any letter case, lists and free text', async () => {
    const claude = await rig.start();
    await claude.send('mock:ask');
    const { id } = await claude.request('question');
    expect(await rig.box.baton('show', claude.id)).toContain(`answer ${claude.id} ${id} ANSWER ANSWER`);
    const short = await rig.box.exec(['answer', claude.id, id, 'allow']);
    expect(short).toMatchObject({ code: 2, stderr: expect.stringContaining('Which sizes?') });
    await rig.box.baton('answer', claude.id, id, 'Teal, or so', 'small,LARGE');
    await claude.said('Small, Large');
    expect(claude.texts('assistant')[0]).toContain('Teal, or so');
  });

  test('a request shows its hidden characters, and a denial carries its reason', async () => {
    const claude = await rig.start();
    await claude.send(String.raw`mock:tool Bash {"command":"touch a\u202eb"}`);
    const { id } = await claude.request();
    expect(await rig.box.baton('show', claude.id)).toContain('touch a‹U+202E›b');
    await rig.box.exec(['answer', claude.id, id, 'deny', '--message', '-'], { input: 'Use another name\n' });
    await claude.said('Use another name');
  });

  test("an agent's own commands cannot read, drive or stop anything", async () => {
    const claude = await rig.start();
    const commands = [`answer ${claude.id} any allow`, 'list', 'run shell', 'pair', 'config', 'stop'];
    const lines = commands.map((command) => `'${rig.box.paths.launcher}' ${command}; echo "code $?"`);
    fs.writeFileSync(claude.file('try.sh'), `exec >result 2>&1\n${lines.join('\n')}\n`);
    await claude.send('mock:bash sh try.sh');
    await rig.box.baton('answer', claude.id, (await claude.request()).id, 'allow');
    await claude.said('Tool finished');
    expect(fs.readFileSync(claude.file('result'), 'utf8')).toMatch(/^(baton: An agent .*\ncode 1\n){6}$/);
  });
});

describe('the hook', () => {
  const SILENT = { code: 0, stdout: '', stderr: '' };

  /** Runs a hook against a stand-in host, whose `replies` each handle one connection's call. */
  async function hook(input, ...replies) {
    const box = await makeSandbox({ agents: false });
    const listener = await listenAsHost(box.paths);
    onTestFinished(() => (listener.close(), box.close()));
    const calls = [];
    listener.serve((duplex, token) => {
      const receive = (message) => {
        if (message.t === 'hello') return channel.send(message);
        calls.push({ token, command: message.command, ...message.args });
        const reply = replies.shift();
        if (reply) channel.send({ id: message.id, ...reply });
        else channel.close();
      };
      const channel = new Channel(duplex, LOCAL_WINDOW, receive, () => {});
    });
    return { calls, result: await box.exec(['hook'], { input, env: { BATON_TOKEN: 'launch' } }) };
  }

  test('passes a large event on, asks again after a lost connection, and prints the answer', async () => {
    const payload = JSON.stringify({ text: '日本語'.repeat(300_000) });
    const { calls, result } = await hook(payload, undefined, { t: 'result', value: payload });
    expect(calls).toEqual(Array(2).fill({ token: 'launch', command: 'hook', payload }));
    expect(result).toEqual({ ...SILENT, stdout: payload });
  });

  test('is silent on an error', async () => {
    expect((await hook('{}', { t: 'error', code: 'internal', message: 'Broken' })).result).toEqual(SILENT);
  });

  test('is silent with no host, and with a token that the host does not know', async () => {
    const box = await makeSandbox({ agents: false });
    onTestFinished(() => box.close());
    const run = () => box.exec(['hook'], { input: '{}', env: { BATON_TOKEN: 'stale' } });
    expect(await run()).toEqual(SILENT);
    expect(await box.baton('status', '--json')).toMatchObject({ running: false });
    await box.baton('start');
    expect(await run()).toEqual(SILENT);
  });
});
