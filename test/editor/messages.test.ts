import { expect, onTestFinished, test } from 'vitest';
import { messagesOf, sending } from '../rig/messages';
import { makeSandbox } from '../rig/sandbox';
import { watchSession } from '../rig/session';
import { button, chatIn, composer, enter, openDesk, startAgent } from './desk';

const TOOL = 'mcp__baton__send_message';

test('the editor links a machine, completes its agent, shows the reply as from that agent, and unlinks', async () => {
  const [desk, far] = await Promise.all([openDesk({}), makeSandbox()]);
  onTestFinished(() => Promise.all([desk.close(), far.close()]));
  const { id } = await far.baton('run', 'claude', '--name', 'tester', '--detach', '--json');
  const tester = watchSession(far.connect(), id);
  const window = await desk.vscode.open(desk.box.project);
  await startAgent(window, 'Claude Code');
  const chat = await chatIn(window);

  await window.command('Baton: Link machines for messages');
  await window.choice('Use an invitation').click();
  await enter(window, 'Paste the invitation', (await far.baton('link', '--json')).url);
  await window.page
    .getByText(/^Linked with/)
    .first()
    .waitFor();
  const [{ name: machine }] = await desk.box.baton('links', '--json');

  await composer(chat).fill('Ask @te');
  await chat.getByRole('option', { name: `@tester@${machine}` }).waitFor();
  await composer(chat).press('Enter');
  await expect.poll(() => composer(chat).inputValue()).toBe(`Ask @tester@${machine} `);
  const task = sending(TOOL, `claude@${machine}`, 'All 31 tests pass.');
  await composer(chat).fill(sending(TOOL, `tester@${machine}`, task));
  await button(chat, 'Send').click();
  await tester.answer(await tester.request(), 'allow');
  await chat.locator('.between:not(.pending)', { hasText: `From the agent tester@${machine}` }).waitFor();
  expect(await chat.locator('.between .bubble').allTextContents()).toEqual(['All 31 tests pass.']);
  expect(messagesOf(tester)).toEqual([[`claude@${machine}`, task]]);

  await window.command('Baton: Link machines for messages');
  await window.choice(`Unlink ${machine}`).click();
  await button(window.page, 'Unlink').click();
  await expect.poll(() => far.baton('links', '--json')).toEqual([]);
});
