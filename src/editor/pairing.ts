import * as vscode from 'vscode';
import type { Host } from './host';
import { Page, PANEL_OPTIONS, tabIcon } from './page';

/** The one pairing tab. It is not restored after a reload: a code appears only when the user asks for one. */
export class PairingPanel {
  private page: Page | undefined;
  private session: string | undefined;

  constructor(private readonly host: Host) {}

  /** Shows a new code, which lands in `session`. */
  show(session: string | undefined): void {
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
    this.page = new Page(panel, this.host, { name: 'pairing', setup: () => ({ session: this.session, stored: {} }) });
  }
}
