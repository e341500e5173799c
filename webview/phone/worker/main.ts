// The service worker: it keeps the app's files for an offline start, and shows and answers pushes.
import { BUILD } from '../../../src/protocol/build';
import type { Notice } from '../../../src/protocol/push';
import { clearStale, onTap, show } from './notifications';
import type { Holding } from './shared';

declare const self: ServiceWorkerGlobalScope;
/** Filled in by the bundler. */
declare const APP_FILES: string[];

const APP = 'app-';

self.addEventListener('install', (event) => {
  event.waitUntil(
    caches
      .open(APP + BUILD.id)
      .then((cache) => cache.addAll(APP_FILES))
      .then(() => self.skipWaiting()),
  );
});

/** The build before this one stays, for the pages that still run it. */
async function dropOldBuilds(): Promise<void> {
  const others = (await caches.keys()).filter((name) => name.startsWith(APP) && name !== APP + BUILD.id);
  await Promise.all(others.slice(0, -1).map((name) => caches.delete(name)));
}

self.addEventListener('activate', (event) => event.waitUntil(dropOldBuilds().then(() => self.clients.claim())));

self.addEventListener('fetch', (event) => {
  const pathname = new URL(event.request.url).pathname.replace(/^\/$/, '/shell.html');
  // A script's name holds its hash, so any build's copy will do.
  const from = pathname.startsWith('/assets/') ? {} : APP_FILES.includes(pathname) && { cacheName: APP + BUILD.id };
  if (!from) return;
  event.respondWith(caches.match(pathname, { ...from, ignoreVary: true }).then((kept) => kept ?? fetch(event.request)));
});

self.addEventListener('push', (event: PushEvent & { notification?: Notification }) => {
  // Safari has parsed the payload already.
  const notification = event.notification ?? event.data?.json().notification;
  event.waitUntil(show(notification.data as Notice));
});

self.addEventListener('message', (event) => event.waitUntil(clearStale(event.data as Holding)));

self.addEventListener('notificationclick', (event) => event.waitUntil(onTap(event.notification, event.action)));
