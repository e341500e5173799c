// Finds the VS Code that the editor tests drive. It may download, so it runs before the network is cut.
import path from 'node:path';
import which from 'which';

/** Returns the variables that test/rig/vscode.ts reads. */
export async function findVSCode() {
  const server = process.env.CODE_SERVER || which.sync('code-server', { nothrow: true });
  if (server) return { CODE_SERVER: path.resolve(server) };
  if (process.env.DESKTOP_CODE) return { DESKTOP_CODE: process.env.DESKTOP_CODE };
  try {
    const { downloadAndUnzipVSCode } = await import('@vscode/test-electron');
    const cachePath = path.join(import.meta.dirname, '../.cache/vscode');
    return { DESKTOP_CODE: await downloadAndUnzipVSCode({ version: '1.114.0', cachePath }) };
  } catch (cause) {
    throw new Error(
      `The editor tests need VS Code, and it could not be downloaded (${cause.message ?? cause}). ` +
        'Install code-server and put it on PATH or in CODE_SERVER, or set DESKTOP_CODE to the executable of VS Code.',
      { cause },
    );
  }
}
