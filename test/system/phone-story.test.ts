import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { usePhoneRig } from '../rig/phone';

const rig = usePhoneRig();
const inProject = (name) => path.join(rig.box.project, name);
const written = (name) => fs.existsSync(inProject(name));
const idle = (id) => expect.poll(() => rig.session(id).status).toBe('idle');

describe.each([
  { origin: 'secure', insecure: false },
  { origin: 'insecure', insecure: true },
])('on a $origin origin', ({ origin, insecure }) => {
  test('a scanned code lands in the session, where the phone prompts, allows, denies and always allows', async () => {
    const id = await rig.start('claude');
    const { page, button, send, sees } = await rig.pairedPhone(id, { insecure });
    expect(await page.evaluate(() => isSecureContext)).toBe(!insecure);
    expect(await page.getByText('Plain HTTP').count()).toBe(insecure ? 1 : 0);
    expect(page.url()).not.toContain('pair=');

    await send('mock:say **Bold** words');
    await page.locator('strong', { hasText: 'Bold' }).waitFor();
    await sees('From Chrome on Android');
    await idle(id);

    await send(`mock:bash echo yes > allowed-${origin}`);
    await page.getByRole('group').getByText(`echo yes > allowed-${origin}`, { exact: true }).waitFor();
    await button('Allow').tap();
    await sees('Delivered');
    await page.getByRole('group').waitFor({ state: 'detached' });
    await idle(id);
    expect(fs.readFileSync(inProject(`allowed-${origin}`), 'utf8')).toBe('yes\n');
    await button(/^Bash/).tap();
    await sees('Answered from Chrome on Android');

    await send(`mock:bash touch denied-${origin}`);
    await button('Deny with a reason').tap();
    await page.getByRole('textbox', { name: 'Reason' }).fill('Not on a Friday');
    await button('Deny').tap();
    await sees(/Tool failed:.*Not on a Friday/);
    await idle(id);
    expect(written(`denied-${origin}`)).toBe(false);

    const command = `node -e 'fs.appendFileSync("always-${origin}", "x")'`;
    await send(`mock:bash ${command}`);
    await sees(/Bash\(node -e.*settings\.local\.json/);
    await button('Allow always').tap();
    await expect.poll(() => written(`always-${origin}`)).toBe(true);
    await send(`mock:bash ${command}`);
    await expect.poll(() => fs.readFileSync(inProject(`always-${origin}`), 'utf8')).toBe('xx');
  });

  test('the phone answers questions, approves an edit and a plan, and sees thinking folded', async () => {
    const id = await rig.start('claude');
    const { page, button, send, sees } = await rig.pairedPhone(id, { insecure });

    await send('mock:ask');
    await page.getByRole('radio', { name: 'Blue' }).check();
    expect(await button('Allow').isDisabled()).toBe(true);
    await page.getByRole('checkbox', { name: 'Large' }).check();
    await page.getByRole('checkbox', { name: 'Small' }).check();
    await page.getByRole('textbox', { name: 'Another answer' }).last().fill('Tiny');
    await button('Allow').tap();
    await sees(/Tool finished:.*Blue.*Small, Large, Tiny/);

    await send('mock:think');
    await sees('Thought it over.');
    expect(await button(/^Thinking/).getAttribute('aria-expanded')).toBe('false');

    fs.writeFileSync(inProject(`${origin}.txt`), 'hello\n');
    await send(`mock:edit ${origin}.txt`);
    await page.getByRole('group').locator('.added', { hasText: 'goodbye' }).waitFor();
    await button('Allow').tap();
    await page.locator('.tool.done .removed', { hasText: 'hello' }).waitFor();
    expect(fs.readFileSync(inProject(`${origin}.txt`), 'utf8')).toBe('goodbye\n');

    await send('mock:tool EnterPlanMode {}');
    await sees(/Tool finished:.*plan mode/i);
    await send('mock:plan');
    await page.getByRole('group').getByRole('listitem').getByText('Test it').waitFor();
    await button('Allow').tap();
    await sees(/Tool finished:.*approved/);
  });

  test('prompts queue behind a turn, and an interrupt pauses them', async () => {
    const id = await rig.start('claude');
    const { page, button, send, sees } = await rig.pairedPhone(id, { insecure });
    await send(`mock:gate ${origin}`);
    await sees('Before the gate.');
    await send(`dropped ${origin}`);
    await send(`kept ${origin}`);
    await expect.poll(() => button('Cancel').count()).toBe(2);
    await button('Cancel').first().tap();
    await page.getByText(`dropped ${origin}`).waitFor({ state: 'detached' });

    await button('Interrupt').tap();
    await idle(id);
    await button('Resume queue').tap();
    await sees(`You said: kept ${origin}`);
    expect(await page.locator('.bubble', { hasText: `kept ${origin}` }).count()).toBe(1);
    expect(rig.box.model.prompts.filter((prompt) => prompt.endsWith(origin))).toEqual(
      expect.not.arrayContaining([`dropped ${origin}`]),
    );
  });

  test('the Terminal tab types to the agent and answers its own dialog, which closes the card', async () => {
    const id = await rig.start('claude');
    const { page, button, sees } = await rig.pairedPhone(id, { insecure });
    await page.getByRole('tab', { name: 'Terminal' }).tap();
    const screen = page.getByRole('region', { name: 'Terminal screen' });
    await screen.getByText('Claude Code').first().waitFor();
    await page.getByRole('textbox', { name: 'Terminal input' }).fill(`mock:bash touch typed-${origin}`);
    await button('Enter').tap();
    await screen.getByText('Do you want to proceed?').waitFor();
    await page.getByRole('tab', { name: 'Chat' }).tap();
    await button('Allow').waitFor();
    await page.getByRole('tab', { name: 'Terminal' }).tap();
    await screen.getByText('Do you want to proceed?').waitFor();
    await button('Enter').tap();
    await expect.poll(() => written(`typed-${origin}`)).toBe(true);
    await page.getByRole('tab', { name: 'Chat' }).tap();
    await sees('Tool finished');
    expect(await page.getByRole('group').count()).toBe(0);
  });

  test('the phone starts, renames, stops, resumes, restarts, archives and removes a session', async () => {
    const { page, button, send, sees } = await rig.pairedPhone(undefined, { insecure });
    const choose = async (action) => {
      await button('Session menu').tap();
      await page.getByRole('dialog').getByRole('button', { name: action }).tap();
    };
    await sees('No sessions');
    await button('New session').tap();
    await page.getByRole('combobox', { name: 'Agent' }).selectOption('Claude Code');
    await button('Start').tap();
    await send('first words');
    await sees('You said: first words');
    const [{ id }] = rig.desk.overview.value.sessions;

    await choose('Rename');
    await page.getByRole('textbox', { name: 'Name' }).fill('renamed');
    await button('Save').tap();
    await page.getByRole('heading', { name: 'renamed' }).waitFor();

    await choose(/^Stop/);
    await sees('This session has ended');
    await button('Resume').tap();
    await idle(id);
    const { launch } = rig.session(id);
    await choose('Restart');
    await expect.poll(() => rig.session(id).launch).not.toBe(launch);
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await send('second words');
    await sees('You said: second words');
    await sees('You said: first words');

    await choose('Archive');
    await button('Show 1 archived').tap();
    await button(/^renamed/).tap();
    await choose('Remove');
    await sees('Remove renamed?');
    expect(rig.session(id)).toBeDefined();
    await button('Remove').tap();
    await sees('No sessions');
    await expect.poll(() => rig.session(id)).toBeUndefined();
  });
});

test('three requests at once are answered on the first screen, each for its own call', async () => {
  const ids = await Promise.all([0, 1, 2].map(() => rig.start('claude')));
  for (const [n, session] of ids.entries()) await rig.desk.post('prompt', { session, text: `mock:bash touch n${n}` });
  const { page, sees } = await rig.pairedPhone();
  await sees('3 sessions need you');
  for (const [n, name] of ['Allow', 'Deny', 'Allow'].entries()) {
    const card = page.getByRole('group').filter({ hasText: `touch n${n}` });
    await card.getByRole('button', { name, exact: true }).tap();
  }
  await sees('Nothing needs you');
  await expect.poll(() => page.getByRole('region', { name: 'Unread' }).getByRole('button').count()).toBe(3);
  expect(['n0', 'n1', 'n2'].map(written)).toEqual([true, false, true]);

  await page.getByRole('region', { name: 'Unread' }).getByRole('button').first().tap();
  await expect.poll(() => ids.filter((id) => rig.session(id).unread).length).toBe(2);
  await page.goBack();
  await page.getByRole('region', { name: 'Idle' }).waitFor();
});

test('a dialog that only the terminal can answer leads there', async () => {
  const cwd = path.join(rig.box.root, 'untrusted');
  fs.mkdirSync(cwd);
  await rig.desk.call('addProject', { path: cwd });
  const { id } = await rig.desk.post('start', { agent: 'claude', cwd });
  const { page, button } = await rig.pairedPhone();
  await button('Open terminal').tap();
  await page.getByRole('region', { name: 'Terminal screen' }).getByText(/trust/).first().waitFor();
  expect(rig.session(id).status).toBe('needs-you');
  await rig.desk.call('remove', { session: id });
  await page.getByText('This session was removed').waitFor();
});
