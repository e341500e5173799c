import { expect, test } from 'vitest';
import { usePhoneRig } from '../rig/phone';

const rig = usePhoneRig({ agents: false });

test('with no agent installed, a new session offers the demo and says why', async () => {
  const { page, button } = await rig.pairedPhone();
  await button('New session').tap();
  await expect.poll(() => page.getByRole('combobox', { name: 'Agent' }).inputValue()).toBe('demo/');
  expect(await page.getByText('No agent is installed').count()).toBe(1);
});
