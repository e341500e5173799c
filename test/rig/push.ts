// A push service on loopback, with real TLS. It checks each signature, and decrypts as a browser would (RFC 8291).
import { execFileSync } from 'node:child_process';
import { createDecipheriv, createECDH, createPublicKey, hkdfSync, randomBytes, verify } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import https from 'node:https';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';

function decrypt(body, { ecdh, auth }) {
  const derive = (key, salt, info, length) => Buffer.from(hkdfSync('sha256', key, salt, info, length));
  const [salt, sender, record] = [body.subarray(0, 16), body.subarray(21, 86), body.subarray(86)];
  const info = Buffer.concat([Buffer.from('WebPush: info\0'), ecdh.getPublicKey(), sender]);
  const secret = derive(ecdh.computeSecret(sender), auth, info, 32);
  const key = derive(secret, salt, 'Content-Encoding: aes128gcm\0', 16);
  const cipher = createDecipheriv('aes-128-gcm', key, derive(secret, salt, 'Content-Encoding: nonce\0', 12));
  cipher.setAuthTag(record.subarray(-16));
  const padded = Buffer.concat([cipher.update(record.subarray(0, -16)), cipher.final()]);
  return padded.subarray(0, padded.lastIndexOf(2)).toString();
}

function signedBy(vapidKey, authorization) {
  const [, signed, signature] = /^vapid t=(\S+)\.(\S+),/.exec(authorization);
  const point = Buffer.from(vapidKey, 'base64url');
  const [x, y] = [point.subarray(1, 33), point.subarray(33)].map((half) => half.toString('base64url'));
  const key = createPublicKey({ format: 'jwk', key: { kty: 'EC', crv: 'P-256', x, y } });
  return verify('sha256', Buffer.from(signed), { key, dsaEncoding: 'ieee-p1363' }, Buffer.from(signature, 'base64url'));
}

/** Call it before the sandbox's host starts, which then trusts and allows it. */
export async function startPushService(box) {
  const [key, cert] = ['push.key', 'push.crt'].map((name) => path.join(box.root, name));
  const request =
    'req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=push -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' });
  box.env.NODE_EXTRA_CA_CERTS = cert;

  const inboxes = new Map();
  const server = https.createServer(
    { key: fs.readFileSync(key), cert: fs.readFileSync(cert) },
    async (request, response) => {
      const { url, headers } = request;
      const [inbox, body] = [inboxes.get(url), await buffer(request)];
      const [status, extra] = signedBy(inbox.vapidKey, headers.authorization)
        ? (inbox.answers.shift() ?? [201])
        : [403];
      inbox.tries.push({ status, at: Date.now() });
      if (status === 201) {
        const text = decrypt(body, inbox);
        inbox.pushes.push({ headers, text, ...JSON.parse(text).notification.data });
        // Its browser may have closed.
        await inbox.deliver?.(text).catch(() => {});
      }
      response.writeHead(status, extra).end();
    },
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${server.address().port}`;
  await box.baton('config', 'pushHosts', JSON.stringify([host]));

  /** A new subscription. `answers` scripts the next replies, each as `[status, headers]`. */
  function subscribe(vapidKey, deliver?) {
    const [ecdh, auth, url] = [createECDH('prime256v1'), randomBytes(16), `/${inboxes.size}`];
    const keys = { p256dh: ecdh.generateKeys('base64url'), auth: auth.toString('base64url') };
    const address = { endpoint: `https://${host}${url}`, keys };
    const inbox = { address, ecdh, auth, vapidKey, deliver, answers: [], tries: [], pushes: [] };
    inboxes.set(url, inbox);
    return inbox;
  }

  return { cert, host, subscribe, close: () => void server.close().closeAllConnections() };
}

/** Chromium subscribes only with Google, so this page subscribes with `service`, which delivers to its real worker. */
export async function usePushService(page, service, origin) {
  const context = page.context();
  await context.grantPermissions(['notifications'], { origin });
  const cdp = await context.newCDPSession(page);
  const link = { inbox: undefined, registrationId: undefined };
  cdp.on('ServiceWorker.workerRegistrationUpdated', ({ registrations }) => {
    link.registrationId = registrations.findLast(({ isDeleted }) => !isDeleted)?.registrationId ?? link.registrationId;
  });
  await cdp.send('ServiceWorker.enable');
  const deliver = (data) =>
    cdp.send('ServiceWorker.deliverPushMessage', { origin, registrationId: link.registrationId, data });
  await context.exposeFunction('pushService', (key) => {
    if (key === null) link.inbox = undefined;
    if (key) link.inbox ??= service.subscribe(Buffer.from(key).toString('base64url'), deliver);
    return link.inbox?.address;
  });
  await context.addInitScript(() => {
    if (!window.PushManager) return;
    const wrap = (address) => (address ? { toJSON: () => address, unsubscribe: () => pushService(null) } : null);
    PushManager.prototype.getSubscription = () => pushService().then(wrap);
    PushManager.prototype.subscribe = ({ applicationServerKey }) => pushService([...applicationServerKey]).then(wrap);
  });
  return link;
}
