import type * as vscode from 'vscode';
import { closeOwnHost } from '../local/launch';
import { batonHome, pathsIn } from '../system/paths';
import { showAnnouncements } from './announcements';
import { apiFor, type Api } from './api';
import { registerCommands } from './commands';
import { Host } from './host';
import { notifyOfError } from './notify';
import { observe, setContext } from './observe';
import { Output } from './output';
import { announceProjects } from './projects';
import { offerResumeAll } from './resume-all';
import { showStatusBar } from './status-bar';
import { Surfaces } from './surfaces';
import { showTree } from './tree';

let host: Host | undefined;

export function activate(context: vscode.ExtensionContext): Api {
  const paths = pathsIn(batonHome());
  const output = new Output(paths.log);
  const own = (host = new Host(paths, context.asAbsolutePath('dist'), context.workspaceState, output.log));
  const surfaces = new Surfaces(own, context.workspaceState);
  const report = (error: unknown) => notifyOfError(error, output.log);
  context.subscriptions.push(
    output,
    surfaces,
    showTree(own),
    showStatusBar(own),
    showAnnouncements(own),
    offerResumeAll(own, context.globalState),
    announceProjects(own, output.log),
    registerCommands(own, surfaces, output),
    setContext('online', () => own.online.value),
    observe(
      () => own.online.value,
      (online) => {
        if (online) output.open();
        // Only on connecting: a host whose sessions end later may be in the middle of a `baton stop`.
        if (own.replaceable) own.ensure().catch(report);
      },
    ),
  );
  own.resumeHosting().catch(report);
  return apiFor(own);
}

export function deactivate(): Promise<void> {
  // First, so that this window does not take the end of its own host for a `baton stop`.
  host?.dispose();
  return closeOwnHost();
}
