// The only module that evaluates the SDK, which is a bundle of its own. Load it only to talk to an agent.
import { Readable, Writable } from 'node:stream';
import { setImmediate as nextTick } from 'node:timers/promises';
import { client, ndJsonStream, RequestError } from '@agentclientprotocol/sdk';
import type * as acp from '@agentclientprotocol/sdk';
import { BUILD } from '../../protocol/build';
import { Problem } from '../../protocol/errors';
import type { Piped } from '../../runtime/pipe';
import type { AcpRow } from './row';

/** How long an agent gets for anything but a prompt, in seconds. */
const PATIENCE = 60;
const PROTOCOL = 1;

export interface Listener {
  update(notification: acp.SessionNotification): void;
  /** `signal` aborts when the agent takes the request back. */
  permission(request: acp.RequestPermissionRequest, signal: AbortSignal): Promise<object>;
  /** A maker's own request or notification. Undefined says that it is unknown. */
  vendor(method: string, params: unknown, signal?: AbortSignal): Promise<object> | object | undefined;
}

/** The connection to one agent. */
export class Wire {
  private readonly connection: acp.ClientConnection;

  constructor(
    { input, output }: Piped,
    private readonly row: AcpRow,
    listener?: Listener,
  ) {
    const app = client({ name: 'baton' });
    if (listener) {
      app
        .onNotification('session/update', ({ params }) => listener.update(params))
        .onRequest(
          'session/request_permission',
          ({ params, signal }) => listener.permission(params, signal) as Promise<acp.RequestPermissionResponse>,
        )
        .onNotification('*', ({ method, params }) => void listener.vendor(method, params))
        .onRequest(
          '*',
          ({ method, params, signal }) =>
            listener.vendor(method, params, signal) ?? Promise.reject(RequestError.methodNotFound(method)),
        );
    }
    this.connection = app.connect(
      ndJsonStream(Writable.toWeb(input), Readable.toWeb(output) as ReadableStream<Uint8Array>),
    );
  }

  /** Aborts when the connection has closed. */
  get signal(): AbortSignal {
    return this.connection.signal;
  }

  async greet(): Promise<acp.AgentCapabilities> {
    const { label, authenticate } = this.row;
    const hello = {
      protocolVersion: PROTOCOL,
      clientCapabilities: {},
      clientInfo: { name: 'baton', version: BUILD.version },
    };
    const { protocolVersion, agentCapabilities } = await this.ask<acp.InitializeResponse>('initialize', hello);
    if (protocolVersion !== PROTOCOL) {
      throw new Problem(
        `${label} speaks version ${protocolVersion} of ACP, and Baton ${PROTOCOL}. Update the older one.`,
      );
    }
    if (authenticate) await this.ask('authenticate', { methodId: authenticate });
    return agentCapabilities ?? {};
  }

  /** A request that should take no more than a moment. */
  ask<T>(method: string, params: object): Promise<T> {
    const next = 'Check in a terminal that its command speaks ACP and that it is signed in.';
    return new Promise((resolve, reject) => {
      const late = () =>
        reject(new Problem(`${this.row.label} did not answer "${method}" in ${PATIENCE} seconds. ${next}`));
      const timer = setTimeout(late, PATIENCE * 1000);
      void this.request<T>(method, params)
        .then(resolve, reject)
        .finally(() => clearTimeout(timer));
    });
  }

  request<T>(method: string, params: object): Promise<T> {
    // The SDK settles a request at once, while the updates that came before it are still on their way to the listener.
    return this.connection.agent.request<T>(method, params).finally(nextTick);
  }

  cancel(sessionId: string): void {
    this.connection.agent.notify('session/cancel', { sessionId }).catch(() => {});
  }
}
