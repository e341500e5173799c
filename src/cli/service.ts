import { existsSync, rmSync } from 'node:fs';
import { when } from '../client/when';
import { installApp } from '../local/app';
import { Problem } from '../protocol/errors';
import { oneLine } from '../protocol/text';
import { runProgram } from '../runtime/run';
import { findExecutable } from '../system/executable';
import { writeAtomic } from '../system/files';
import { callerEnv, connect, connectIfRunning, paths, refuseAgent } from './connection';
import { type Format, print } from './output';
import { type Service, serviceFor, type Step } from './service-managers';

/** Why the step failed, if it did. */
async function attempt([program, ...args]: Step): Promise<string | undefined> {
  const env = callerEnv();
  const file = findExecutable(program, env);
  const failure = file ? (await runProgram(file, args, { env })).failure : `${program} is not on the PATH`;
  return failure && `\`${[program, ...args].join(' ')}\` failed: ${oneLine(failure, 300).replace(/\.$/, '')}.`;
}

async function perform(steps: Step[], { advice }: Service): Promise<void> {
  for (const step of steps) {
    const failure = await attempt(step);
    if (failure) throw new Problem(`${failure} ${advice}`);
  }
}

function deleteFiles({ file }: Service): void {
  for (const path of [file?.path, paths.service]) if (path) rmSync(path, { force: true });
}

function ownService(): Service {
  refuseAgent('change the service');
  return serviceFor(paths, callerEnv());
}

/** Starts the host now, and whenever the machine starts or the user logs in. It may be repeated. */
export async function installService(options: Format = {}): Promise<void> {
  const service = ownService();
  const { name, file, linger } = service;
  const fresh = !existsSync(paths.service);
  installApp(paths, __dirname);
  try {
    writeAtomic(paths.service, `${name}\n`);
    if (file) writeAtomic(file.path, file.text, 0o644);
    // launchd refuses to load a job twice.
    if (process.platform !== 'darwin' || (await attempt(service.known))) await perform(service.install, service);
  } catch (error) {
    if (fresh) deleteFiles(service);
    throw error;
  }
  const refusal = linger && (await attempt(linger));
  await (await connect()).state();
  const atBoot = Boolean(linger && !refusal);
  const lines = [
    `Installed the service ${name}. Baton runs now, and whenever ${atBoot ? 'this machine starts' : 'you log in'}.`,
    refusal &&
      `To start it at boot and keep it after you log out, run \`sudo loginctl enable-linger $USER\`. ${refusal}`,
  ];
  print(options, { installed: true, name, file: file?.path ?? null, atBoot }, () => lines.filter(Boolean).join('\n'));
}

export async function uninstallService(options: Format): Promise<void> {
  const service = ownService();
  const running = await connectIfRunning();
  running?.close();
  const unknown = await attempt(service.known);
  // Where the manager cannot be reached, a unit may still run, and must keep its file.
  const installed = !unknown || (service.linger !== undefined && existsSync(service.file?.path ?? ''));
  if (installed) await perform(service.uninstall, service);
  deleteFiles(service);
  // The host left with the service, and its agents still need one.
  if (running) await (await connect()).state();
  print(options, { installed: false, name: service.name }, () =>
    installed ? `Removed the service ${service.name}. Sessions and data are kept.` : 'No service was installed.',
  );
}

/** What stopping the service does: the host ends if the next one can adopt all of its sessions. */
export async function leave(): Promise<void> {
  const host = await connectIfRunning();
  if (await host?.call('shutdown', { ifIdle: true })) await when(() => host?.link.value.state !== 'online');
}
