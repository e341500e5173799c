import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { extname, join } from 'node:path';

/** No part starts with a dot and nothing is decoded, so a path cannot leave the folder. */
const SAFE_PATH = /^(\/[\w-][\w.-]*)+$/;
/** The bundler's content hash, as in `main-5HQ2KX7A.js`. */
const HASHED = /[-.][A-Z\d]{8}\.\w+$/;

const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.webmanifest': 'application/manifest+json',
  '.json': 'application/json',
  '.svg': 'image/svg+xml',
  '.png': 'image/png',
  '.ico': 'image/x-icon',
  '.woff2': 'font/woff2',
};

/** Smallest first. */
const ENCODINGS = [
  ['br', '.br'],
  ['gzip', '.gz'],
  ['identity', ''],
] as const;

const POLICY = [
  "default-src 'none'",
  // xterm.js writes its own style elements.
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data:",
  "font-src 'self'",
  // The user's other machines.
  "connect-src 'self' wss: ws://127.0.0.1:* ws://localhost:*",
  "manifest-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
];

/** Of inline scripts, only those run that the build wrote into `page`. */
function policyOf(page = '') {
  const hashes = Array.from(
    page.matchAll(/<script>(.*?)<\/script>/gs),
    ([, script = '']) => ` 'sha256-${createHash('sha256').update(script).digest('base64')}'`,
  );
  return { 'Content-Security-Policy': [...POLICY, `script-src 'self'${hashes.join('')}`].join('; ') };
}

export const HEADERS = {
  ...policyOf(),
  'Cross-Origin-Resource-Policy': 'same-origin',
  'X-Content-Type-Options': 'nosniff',
  'Referrer-Policy': 'no-referrer',
};

export function reply(response: ServerResponse, status: number, body: string | Buffer, headers = {}): void {
  response.writeHead(status, {
    ...HEADERS,
    'Content-Type': 'text/plain; charset=utf-8',
    'Content-Length': Buffer.byteLength(body),
    'Cache-Control': 'no-cache',
    ...headers,
  });
  response.end(body);
}

/** Answers with a file of the phone app, compressed if the build left a sibling that the browser accepts. */
export async function serveAppFile(folder: string, path: string, request: IncomingMessage, response: ServerResponse) {
  const name = path === '/' ? '/index.html' : path;
  const type = SAFE_PATH.test(name) && TYPES[extname(name)];
  const accepted = String(request.headers['accept-encoding'])
    .split(',')
    .filter((entry) => !/;\s*q=0(\.0*)?\s*$/.test(entry))
    .map((entry) => entry.split(';')[0]?.trim());
  for (const [encoding, suffix] of type ? ENCODINGS : []) {
    if (suffix && !accepted.includes(encoding)) continue;
    const body = await readFile(join(folder, name + suffix)).catch(() => undefined);
    if (!body) continue;
    return reply(response, 200, body, {
      'Content-Type': type,
      ...(name.endsWith('.html') && policyOf(await readFile(join(folder, name), 'utf8').catch(() => ''))),
      Vary: 'Accept-Encoding',
      ...(suffix && { 'Content-Encoding': encoding }),
      ...(HASHED.test(name) && { 'Cache-Control': 'max-age=31536000, immutable' }),
    });
  }
  reply(response, 404, path === '/' ? 'The phone app is missing. Build or install Baton again.' : 'Not found.');
}
