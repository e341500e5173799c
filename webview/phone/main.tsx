import '../ui/ui.css';
import './phone.css';
import { effect } from '@preact/signals';
import { render } from 'preact';
import { App } from './app';
import { takeLink } from './connect';
import { enter, openLink, stage } from './entry';
import './install';
import { machines } from './machines';
import { followAddress } from './route';
import { followHost } from './update';
import { followViewport } from './viewport';

/** A newly scanned code reaches an open tab as a change of its address. */
function onAddress(): boolean {
  const link = takeLink();
  followAddress();
  if (link) void openLink(link);
  return link !== undefined;
}

/** The first screen has the network to itself, unless it came from the service worker. */
function startOffline(): void {
  const { serviceWorker } = navigator as Partial<Navigator>;
  let started = false;
  effect(() => {
    const connected = stage.value.name === 'paired' && stage.value.client.current.value;
    if (started || !serviceWorker || !(connected || serviceWorker.controller)) return;
    started = true;
    import('./offline').then(
      ({ start }) => start(),
      () => (started = false),
    );
  });
}

// Whatever takes a stack trace while this whole script is on the stack has V8 parse it once more.
queueMicrotask(() => {
  if (!onAddress()) enter(machines.value[0]);
  addEventListener('popstate', onAddress);
  document.body.replaceChildren();
  followViewport();
  render(<App />, document.body);
  followHost();
  startOffline();
});
