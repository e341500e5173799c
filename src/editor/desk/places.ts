// The host knows real paths, and a window may have been opened through a link.
import { realpathSync } from 'node:fs';
import { join, relative } from 'node:path';
import * as vscode from 'vscode';
import { isWithin } from '../../system/within';

const reals = new Map<string, string>();

/** This window's folders on disk. */
export function places(): { shown: string; real: string }[] {
  return (vscode.workspace.workspaceFolders ?? []).flatMap(({ uri: { scheme, fsPath: shown } }) => {
    if (scheme !== 'file') return [];
    try {
      const real = reals.get(shown) ?? realpathSync.native(shown);
      reals.set(shown, real);
      return { shown, real };
    } catch {
      return [];
    }
  });
}

export function pathOf({ fsPath }: vscode.Uri): string {
  const place = places().find(({ shown }) => isWithin(shown, fsPath));
  return place ? join(place.real, relative(place.shown, fsPath)) : fsPath;
}

export function uriOf(path: string): vscode.Uri {
  const place = places().find(({ real }) => isWithin(real, path));
  return vscode.Uri.file(place ? join(place.shown, relative(place.real, path)) : path);
}

export const liesIn = (folder: string, uri: vscode.Uri): boolean =>
  uri.scheme === 'file' && isWithin(folder, pathOf(uri));

export const allTabs = (): vscode.Tab[] => vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs);

export const tabOf = (uri: vscode.Uri): vscode.Tab | undefined =>
  allTabs().find(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === uri.toString());
