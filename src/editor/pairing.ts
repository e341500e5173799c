import * as vscode from 'vscode';
import type { Host } from './host';
import { Page, PANEL_OPTIONS, tabIcon } from './page';

/** Under Remote-SSH, WSL or a container, the bridge's loopback is not the desk's, so VS Code forwards its port. */
async function forward({ client }: Host): Promise<string | undefined> {
  if (!vscode.env.remoteName || vscode.env.uiKind !== vscode.UIKind.Desktop) return undefined;
  const { url } = await client.call('status', {});
  return url ? new URL((await vscode.env.asExternalUri(vscode.Uri.parse(url))).toString()).origin : undefined;
}

/** The one pairing tab. It is not restored after a reload: a code appears only when the user asks for one. */
export class PairingPanel {
  private page: Page | undefined;
  private session: string | undefined;
  private forwarded: string | undefined;

  constructor(private readonly host: Host) {}

  /** Shows a new code, which lands in `session`. */
  async show(session: string | undefined): Promise<void> {
    // The other routes do without it.
    this.forwarded = await forward(this.host).catch(() => undefined);
    this.session = session;
    if (this.page) {
      this.page.setUp();
      return this.page.panel.reveal();
    }
    const panel = vscode.window.createWebviewPanel(
      'baton.pairing',
      'Continue on phone',
      vscode.ViewColumn.Active,
      PANEL_OPTIONS,
    );
    panel.iconPath = tabIcon(this.host, 'baton');
    panel.onDidDispose(() => (this.page = undefined));
    this.page = new Page(panel, this.host, {
      name: 'pairing',
      setup: () => ({ session: this.session, forwarded: this.forwarded, stored: {} }),
    });
  }
}
