import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { upload } from '../../src/client/upload';
import { MAX_UPLOAD } from '../../src/protocol/limits';
import { findUpload } from '../../src/workspace/uploads';
import { pairDevice } from '../rig/device';
import { makeSandbox } from '../rig/sandbox';

test('a device uploads 25 MB beside the project, and the file goes with its session', async () => {
  const box = await makeSandbox({ agents: false });
  onTestFinished(box.close);
  fs.writeFileSync(path.join(box.project, 'notes.md'), 'mine');
  const { id: session } = await box.baton('run', 'demo', '--detach', '--json');
  const { client } = await pairDevice((await box.baton('pair', '--json')).url);
  onTestFinished(() => client.close());

  const bytes = randomBytes(MAX_UPLOAD);
  const { id } = await upload(client, { session, name: 'notes.md', bytes });
  const file = findUpload(path.join(box.paths.sessions, session), id);
  expect(fs.readFileSync(file.path).equals(bytes)).toBe(true);
  expect(fs.readFileSync(path.join(box.project, 'notes.md'), 'utf8')).toBe('mine');
  expect(await client.call('files', { session, query: '' })).toEqual(['notes.md']);
  expect((await client.call('folders', {})).path).toBe(box.home);

  await box.baton('remove', session);
  expect(fs.existsSync(file.path)).toBe(false);
  await expect(upload(client, { session, name: 'a', bytes })).rejects.toMatchObject({ code: 'no-session' });
});
