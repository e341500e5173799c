// VS Code runs this with plain Node once the extension is gone from every profile. It deletes no data.
import { spawn, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '../client/client';
import { installApp } from '../local/app';
import { dialHost } from '../local/dial';
import { launchHost } from '../local/launch';
import { LOCAL_WINDOW } from '../protocol/channel';
import { messageOf } from '../protocol/errors';
import { fileLog } from '../system/log';
import { batonHome, pathsIn } from '../system/paths';
import { removeShellCommand } from './shell-command';

const DETACHED = '--detached';
const paths = pathsIn(batonHome());
const log = (error: unknown) => fileLog(paths.log)(`While uninstalling: ${messageOf(error)}`);

/** Agents in tmux and a route may have outlived their host, and it takes a host to end them. */
async function stopEverything(): Promise<void> {
  if (existsSync(paths.service)) {
    const { status, stderr } = spawnSync(process.execPath, [join(__dirname, 'cli.js'), 'service', 'uninstall'], {
      windowsHide: true,
    });
    if (status !== 0) log(String(stderr).trim());
  }
  await launchHost({ paths, dist: __dirname });
  const client = new Client({ dial: () => dialHost(paths), window: LOCAL_WINDOW });
  await client.call('stopSharing', {}).catch(log);
  await client.call('shutdown', {}).finally(() => client.close());
}

/** VS Code allows five seconds and then deletes this folder, so the work goes on in the copy of the code. */
function handOver(): void {
  const script = join(installApp(paths, __dirname), 'uninstall.js');
  const env = { ...process.env, BATON_HOME: paths.home, ELECTRON_RUN_AS_NODE: '1' };
  spawn(process.execPath, [script, DETACHED], {
    cwd: paths.home,
    env,
    stdio: 'ignore',
    detached: true,
    windowsHide: true,
  }).unref();
}

if (process.argv.includes(DETACHED)) stopEverything().catch(log);
else {
  // Without that folder, Baton was never used.
  if (existsSync(paths.app)) handOver();
  removeShellCommand(paths.launcher);
}
