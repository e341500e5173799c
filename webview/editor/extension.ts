// The page's half of its link to the extension.
import type { Duplex } from '../../src/protocol/duplex';
import { randomId } from '../../src/protocol/ids';
import type { PageSetup, Shown, ToExtension, ToPage } from '../../src/protocol/webview';

const api = acquireVsCodeApi<Shown>();

export const tell = (message: ToExtension): void => api.postMessage(message);

function listen(listener: (message: ToPage) => void, signal?: AbortSignal): void {
  addEventListener(
    'message',
    ({ data, origin }: MessageEvent<ToPage>) => origin === location.origin && listener(data),
    { signal },
  );
}

/** Calls `start` when the extension has said what to show, and again whenever the page is to show something else. */
export function onSetup(start: (setup: PageSetup) => void): void {
  listen((message) => {
    if (message.t !== 'setup') return;
    // VS Code hands this to the extension when it restores the tab.
    api.setState({ session: message.session, past: message.past });
    start(message);
  });
  tell({ t: 'ready' });
}

/** Opens a connection to the host, whose frames the extension forwards. */
export function dial(): Promise<Duplex> {
  const connection = randomId();
  const ended = new AbortController();
  const duplex: Duplex = {
    send: (frame) => tell({ t: 'frame', connection, frame }),
    close() {
      ended.abort();
      tell({ t: 'close', connection });
    },
  };
  return new Promise((resolve, reject) => {
    listen((message) => {
      if (message.t === 'setup' || message.connection !== connection) return;
      if (message.t === 'opened') return resolve(duplex);
      if (message.t === 'frame') return duplex.onframe?.(message.frame);
      const error = message.error ? new Error(message.error) : undefined;
      ended.abort();
      reject(error);
      duplex.onclose?.(error);
    }, ended.signal);
    tell({ t: 'dial', connection });
  });
}
