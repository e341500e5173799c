// Finds the VS Code that the editor tests drive. It may download, so it runs before the network is cut.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { spawnSync } from 'node:child_process';
import which from 'which';

const CACHE = path.join(process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache'), 'baton-test');
const ENDS = {
  newest: { prefix: '', desktop: '1.114.0', server: '4.114.0', folder: 'code-server' },
  oldest: { prefix: 'OLDEST_', desktop: '1.99.3', server: '4.99.4', folder: 'code-server-oldest' },
};

/** code-server from conda-forge, where micromamba is there to install it. */
function codeServer({ server, folder }) {
  const prefix = path.join(CACHE, folder);
  const bin = path.join(prefix, 'bin/code-server');
  if (!fs.existsSync(bin) && process.platform === 'linux' && which.sync('micromamba', { nothrow: true })) {
    const args = ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', `code-server=${server}`];
    spawnSync('micromamba', args, { stdio: 'inherit' });
  }
  return fs.existsSync(bin) && bin;
}

/** Returns the variable that test/rig/vscode.ts reads for this end of the range in `engines`. */
export async function findVSCode(end = 'newest') {
  const [serverName, desktopName] = ['CODE_SERVER', 'DESKTOP_CODE'].map((name) => ENDS[end].prefix + name);
  if (process.env[desktopName]) return { [desktopName]: process.env[desktopName] };
  const server = process.env[serverName] || codeServer(ENDS[end]);
  if (server) return { [serverName]: path.resolve(server) };
  try {
    const { downloadAndUnzipVSCode } = await import('@vscode/test-electron');
    return { [desktopName]: await downloadAndUnzipVSCode({ version: ENDS[end].desktop, cachePath: CACHE }) };
  } catch (cause) {
    throw new Error(
      `The editor tests need VS Code ${ENDS[end].desktop}, and it could not be downloaded (${cause.message ?? cause}). ` +
        `Install micromamba, or set ${serverName} or ${desktopName} to the executable of code-server or VS Code.`,
      { cause },
    );
  }
}
