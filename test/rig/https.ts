// Real TLS in front of a bridge: Caddy, on loopback, with an authority of its own that is installed nowhere.
import { spawn } from 'node:child_process';
import { createHash, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import tls from 'node:tls';
import { vi } from 'vitest';
import { findCaddy } from '../../scripts/find-caddy.mjs';

/** `launchBrowser` maps it to loopback. Unlike `localhost`, only TLS makes it secure. */
const NAME = 'baton.test';

export async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/**
 * Serves `target`, a bridge's loopback address, at `origin`. Share that with `pair({ url: origin })`, and pass
 * `browserArgs` to `launchBrowser`, which then trusts this one certificate.
 */
export async function startHttps(target: string) {
  const [program, port] = [findCaddy(), await freePort()];
  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'baton-caddy-'));
  const origin = `https://${NAME}:${port}`;
  const options = [
    'admin off',
    'local_certs',
    'skip_install_trust',
    'default_bind 127.0.0.1',
    'auto_https disable_redirects',
    `storage file_system "${home}"`,
    'servers {\nprotocols h1 h2\n}',
  ];
  fs.writeFileSync(`${home}/Caddyfile`, `{\n${options.join('\n')}\n}\n${origin} {\nreverse_proxy ${target}\n}\n`);
  const caddy = spawn(program, ['run'], { cwd: home, env: { HOME: home }, stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(caddy, 'close');
  let log = '';
  caddy.stderr.on('data', (chunk) => (log += chunk));

  async function close() {
    caddy.kill('SIGKILL');
    await exited;
    fs.rmSync(home, { recursive: true, force: true });
  }

  async function certificate() {
    const ca = fs.readFileSync(`${home}/pki/authorities/local/root.crt`);
    const socket = tls.connect({ host: '127.0.0.1', port, servername: NAME, ca });
    await once(socket, 'secureConnect');
    const { raw } = socket.getPeerCertificate();
    socket.destroy();
    return new X509Certificate(raw);
  }

  const { publicKey } = await vi.waitFor(certificate, { timeout: 20_000 }).catch(async (cause) => {
    await close();
    throw new Error(`Caddy did not start:\n${log}`, { cause });
  });
  const hash = createHash('sha256').update(publicKey.export({ type: 'spki', format: 'der' }));
  return { origin, browserArgs: [`--ignore-certificate-errors-spki-list=${hash.digest('base64')}`], close };
}
