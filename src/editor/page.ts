import * as vscode from 'vscode';
import { when } from '../client/when';
import { dialHost } from '../local/dial';
import type { Duplex } from '../protocol/duplex';
import { messageOf } from '../protocol/errors';
import { randomId } from '../protocol/ids';
import type { PageSetup, ToExtension, ToPage } from '../protocol/webview';
import { isNoHost, type Host } from './host';

export interface PageOptions {
  /** Its bundle in dist/webview. */
  name: 'chat' | 'pairing';
  setup(): PageSetup;
  /** Another session has taken up the conversation that the page shows. */
  continued?(session: string): void;
  store?(key: string, value: string | undefined): void;
}

/** A hidden tab keeps its page, and with it the scroll position and whatever is half typed. */
export const PANEL_OPTIONS = { retainContextWhenHidden: true, enableFindWidget: true };

export function tabIcon({ dist }: Host, name: 'baton' | 'waiting' | 'history') {
  const file = (theme: string) => vscode.Uri.joinPath(vscode.Uri.file(dist), `../media/${name}-${theme}.svg`);
  return { light: file('light'), dark: file('dark') };
}

/** The extension's half of a webview: it loads the page and carries its frames to a connection of its own. */
export class Page {
  private connection: string | undefined;
  private duplex: Duplex | undefined;
  private toldOfNoHost = false;

  constructor(
    readonly panel: vscode.WebviewPanel,
    private readonly host: Host,
    private readonly options: PageOptions,
  ) {
    const { webview } = panel;
    const folder = vscode.Uri.joinPath(vscode.Uri.file(host.dist), 'webview');
    const file = (type: string) =>
      webview.asWebviewUri(vscode.Uri.joinPath(folder, `${options.name}.${type}`)).toString();
    const [nonce, styleNonce] = [randomId(16), randomId(16)];
    const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src ${webview.cspSource} 'nonce-${styleNonce}'; img-src data:; base-uri 'none'; form-action 'none'`;
    webview.options = { enableScripts: true, localResourceRoots: [folder] };
    webview.html = `<!doctype html>
      <html lang="en">
        <head>
          <meta charset="utf-8">
          <meta http-equiv="Content-Security-Policy" content="${policy}">
          <!-- The toolkit tries out a style with this. -->
          <meta property="csp-nonce" content="${styleNonce}">
          <link rel="stylesheet" href="${file('css')}">
        </head>
        <body><script nonce="${nonce}" src="${file('js')}"></script></body>
      </html>`;
    const listener = webview.onDidReceiveMessage((message: ToExtension) => this.receive(message));
    panel.onDidDispose(() => {
      listener.dispose();
      this.hangUp();
    });
  }

  /** Tells the page what to show now. */
  setUp(): void {
    const setup = this.options.setup();
    this.post({ t: 'setup', ...setup, elsewhere: !!this.host.machines.of(setup.session) });
  }

  private receive(message: ToExtension): unknown {
    switch (message.t) {
      case 'ready':
        this.toldOfNoHost = false;
        return this.setUp();
      case 'dial':
        return this.dial(message.connection);
      case 'frame':
        return message.connection === this.connection && this.duplex?.send(message.frame);
      case 'close':
        return message.connection === this.connection && this.hangUp();
      case 'store':
        return this.options.store?.(message.key, message.value);
      case 'copy':
        return vscode.env.clipboard.writeText(message.text);
      case 'open-terminal':
        return vscode.commands.executeCommand('baton.terminal', { session: this.options.setup().session });
      case 'open-chat':
        return this.options.continued?.(message.session);
      case 'open-file':
        return vscode.commands.executeCommand('baton.openFile', this.options.setup(), message.path, message.line);
      case 'open-edit':
        return vscode.commands.executeCommand('baton.reviewEdit', this.options.setup().session, message.request);
      case 'open-changes':
        return vscode.commands.executeCommand('baton.changes', {
          session: this.options.setup().session,
          step: message.step,
        });
      case 'start-host':
        return vscode.commands.executeCommand('baton.startHost');
    }
  }

  private async dial(connection: string): Promise<void> {
    this.hangUp();
    this.connection = connection;
    const close = (error: unknown) => {
      if (connection === this.connection)
        this.post({ t: 'close', connection, error: error ? messageOf(error) : undefined });
    };
    // The window watches for a host, so a page that knows of none need not poll.
    if (this.toldOfNoHost) await when(() => this.host.online.value);
    try {
      const duplex = await (this.host.machines.of(this.options.setup().session)?.dial() ?? dialHost(this.host.paths));
      if (connection !== this.connection) return duplex.close();
      this.toldOfNoHost = false;
      this.duplex = duplex;
      this.post({ t: 'opened', connection });
      // A copy, because a Buffer does not arrive as bytes and a view would take its whole pool along.
      duplex.onframe = (frame) => this.post({ t: 'frame', connection, frame: new Uint8Array(frame) });
      duplex.onclose = close;
    } catch (error) {
      this.toldOfNoHost = isNoHost(error);
      close(error);
    }
  }

  private hangUp(): void {
    this.duplex?.close();
    this.duplex = this.connection = undefined;
  }

  private post(message: ToPage): void {
    void this.panel.webview.postMessage(message);
  }
}
