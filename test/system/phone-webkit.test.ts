import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { useAgent } from '../rig/agent';
import { openWebKit } from '../rig/webkit';

const rig = useAgent('claude');
const button = (name) => `//button[not(@disabled)][@aria-label="${name}" or normalize-space()="${name}"]`;
const textbox = (name) => `//textarea[@aria-label="${name}"]`;

test('in WebKit, the phone pairs, starts a session, prompts, allows and types in the terminal', async () => {
  const { project, root } = rig.box;
  await rig.client.call('addProject', { path: project });
  const { goto, reload, find, click, type } = await openWebKit(root);
  const inChat = (text) => find(`//*[@role="log"][contains(., "${text}")]`);
  await goto((await rig.client.call('pair', { route: 'loopback' })).url);
  await click(button('New session'));
  await type(textbox('First message'), 'mock:say **Bold** words');
  await click(button('Start'));
  await find('//strong[.="Bold"]');

  await type(textbox('Message'), 'mock:bash echo yes > allowed');
  await click(button('Send'));
  await click(button('Allow'));
  await inChat('Tool finished');
  expect(fs.readFileSync(path.join(project, 'allowed'), 'utf8')).toBe('yes\n');

  await click(button('Terminal'));
  await find('//*[contains(@class, "xterm-rows")][contains(., "allowed")]');
  await type('//*[contains(@class, "terminal-pane")]//*[@class="field"]/textarea', 'typed here\uE007');
  await click(button('Chat'));
  await inChat('You said: typed here');
  await reload();
  await inChat('You said: typed here');
});
