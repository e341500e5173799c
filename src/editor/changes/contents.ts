import { join } from 'node:path';
import * as vscode from 'vscode';
import type { ChangedFile } from '../../protocol/changes';
import type { Host } from '../host';

const SCHEME = 'baton-changes';

/** The two sides of a file, as addresses that always give the same content. A missing side is empty. */
export function sidesOf(session: string, root: string, { path, oldPath = path, before, after }: ChangedFile) {
  const side = (name: string, content: string | null) =>
    vscode.Uri.file(join(root, name)).with({ scheme: SCHEME, query: JSON.stringify({ session, content }) });
  return [side(oldPath, before), side(path, after)] as const;
}

/** A file system, and not a provider of text, so that VS Code decodes the bytes itself and can show images. */
export function serveContents(host: Host): vscode.Disposable {
  const refuse = (): never => {
    throw vscode.FileSystemError.NoPermissions('This is a snapshot. Open the file itself to edit it.');
  };
  const provider: vscode.FileSystemProvider = {
    onDidChangeFile: new vscode.EventEmitter<vscode.FileChangeEvent[]>().event,
    watch: () => vscode.Disposable.from(),
    stat: () => ({ type: vscode.FileType.File, ctime: 0, mtime: 0, size: 0 }),
    async readFile({ query }) {
      if (!query) throw vscode.FileSystemError.FileNotFound();
      const { session, content } = JSON.parse(query) as { session: string; content: string | null };
      if (!content) return new Uint8Array();
      if (!host.machines.of(session)) await host.ensure();
      const { size, text, base64 } = await host.client.call('changeContent', { session, content });
      if (base64) return Buffer.from(base64, 'base64');
      return Buffer.from(text ?? `This version has ${size.toLocaleString()} bytes, which is too large to show.\n`);
    },
    readDirectory: () => [],
    createDirectory: refuse,
    writeFile: refuse,
    delete: refuse,
    rename: refuse,
  };
  return vscode.workspace.registerFileSystemProvider(SCHEME, provider, { isCaseSensitive: true, isReadonly: true });
}
