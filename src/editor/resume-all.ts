import type * as vscode from 'vscode';
import { cutOffIn, resumeEach } from '../client/resume';
import { when } from '../client/when';
import { count } from '../protocol/count';
import { Problem } from '../protocol/errors';
import type { Session } from '../protocol/overview';
import type { Host } from './host';
import { notify } from './notify';
import { observe } from './observe';

/** The launches whose end the user has been told of, in any window. */
const OFFERED = 'offeredLaunches';

/** None if the host goes before it knows. */
const cutOff = (host: Host): Promise<Session[]> =>
  when(() => (host.overview.value ? cutOffIn(host.overview.value) : []));

export async function resumeAll(host: Host): Promise<void> {
  await host.ensure();
  const sessions = await cutOff(host);
  if (!sessions.length) return notify('showInformationMessage', 'No session was cut off, so there is none to resume.');
  const { resumed, failures } = await resumeEach(sessions, (target) => host.client.call('restart', target));
  if (resumed.some(({ queued }) => queued)) {
    notify('showInformationMessage', 'Queued prompts wait in their chats until you resume them or send another.');
  }
  if (failures.length) throw new Problem(`Not every session resumed. ${failures.join(' ')}`);
}

/** Only on connecting: sessions that are cut off later are those of a host that is being stopped. */
export function offerResumeAll(host: Host, memory: vscode.Memento): vscode.Disposable {
  async function offer(): Promise<void> {
    const launches = (await cutOff(host)).map(({ launch }) => launch);
    const offered = memory.get<string[]>(OFFERED, []);
    if (launches.every((launch) => offered.includes(launch))) return;
    const message = `${count(launches.length, 'session was', 'sessions were')} cut off when Baton or the machine stopped.`;
    notify('showInformationMessage', message, { title: 'Resume all', command: 'baton.resumeAll' });
    await memory.update(OFFERED, launches);
  }
  return observe(
    () => host.online.value,
    (online) => void (online && offer()),
  );
}
