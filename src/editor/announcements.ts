import { effect } from '@preact/signals-core';
import * as vscode from 'vscode';
import type { Device, Session } from '../protocol/overview';
import { oneLine } from '../protocol/text';
import type { Host, Trouble } from './host';
import { notify, notifyUntilClosed } from './notify';
import { observe } from './observe';
import { requestMessage } from './request-message';

/** Calls `appeared` for each key that joins the list, and what it returned once that key has left. */
function forEachNew<T>(
  read: () => [key: string, value: T][] | undefined,
  appeared: (value: T, atStart: boolean) => (() => void) | void,
): vscode.Disposable {
  let known: Map<string, (() => void) | void> | undefined;
  return observe(read, (entries) => {
    if (!entries) return;
    const before = known;
    known = new Map(
      entries.map(([key, value]) => [key, before?.has(key) ? before.get(key) : appeared(value, !before)]),
    );
    for (const [key, left] of before ?? []) if (!known.has(key)) left?.();
  });
}

function announceFailure({ id, name, reason, can }: Session): void {
  const argument = { session: id };
  notify(
    'showErrorMessage',
    `${oneLine(name)} failed. ${reason ?? ''}`,
    ...(can.terminal ? [{ title: 'Open terminal', command: 'baton.terminal', argument }] : []),
    { title: 'Restart', command: 'baton.restart', argument },
  );
}

/** On each machine, those that fail after this window first reached it. */
function announceFailures(host: Host): vscode.Disposable {
  const known = new WeakMap<object, string[]>();
  const dispose = effect(() => {
    for (const machine of [host, ...host.machines.all.value]) {
      const failed = machine.overview.value?.sessions.filter(({ status }) => status === 'failed');
      if (!failed) continue;
      const before = known.get(machine);
      const launches = failed.map(({ launch }) => launch);
      known.set(machine, launches);
      for (const each of failed)
        if (before?.includes(each.launch) === false && !host.joining.has(each.id))
          announceFailure(host.session(each.id) ?? each);
    }
  });
  return { dispose };
}

function announcePairing({ id, name, peer }: Device, atStart: boolean): void {
  if (atStart) return;
  const power = peer ? 'can message your agents' : 'can run anything that you can';
  const message = `${oneLine(name)} is now paired with Baton, and ${power}. Not yours? Revoke it.`;
  notify('showInformationMessage', message, { title: 'Revoke', command: 'baton.revoke', argument: { device: id } });
}

/** Tells the user of requests, failed sessions, new pairings and trouble with the host. */
export function showAnnouncements(host: Host): vscode.Disposable {
  const requests = () =>
    host.sessions.value.flatMap((session) =>
      session.requests.map((request): [string, string] => [
        `${session.id} ${request.id} ${request.state === 'terminal'}`,
        requestMessage(session, request),
      ]),
    );
  return vscode.Disposable.from(
    forEachNew(requests, notifyUntilClosed),
    announceFailures(host),
    forEachNew(() => host.overview.value?.devices.map((device) => [device.id, device]), announcePairing),
    forEachNew<Trouble>(
      () => host.troubles.value.map((trouble) => [trouble.message, trouble]),
      ({ message, action }) => notify('showWarningMessage', message, action),
    ),
  );
}
