import type { PastConversation } from './overview';

/** What a tab shows. VS Code keeps it through a reload. */
export interface Shown {
  session?: string;
  /** The conversation that the tab was opened on, until a session takes it up. */
  past?: PastConversation;
}

/** What a webview is told when it starts. */
export interface PageSetup extends Shown {
  /** What it stored earlier. */
  stored: Record<string, string>;
  /** The session runs on another machine. */
  elsewhere?: boolean;
  /** In a remote window: the origin at which the desk's own browser reaches the bridge. */
  forwarded?: string;
}

/** Messages of one connection to the host, which the extension forwards so that no page ever holds the token. */
type Forwarded =
  | { t: 'frame'; connection: string; frame: Uint8Array }
  /** With `error` in place of `opened`, the dial failed. */
  | { t: 'close'; connection: string; error?: string };

export type ToExtension =
  | Forwarded
  /** Ends the page's previous connection, if it has one. */
  | { t: 'dial'; connection: string }
  | { t: 'ready' }
  /** Without `value`, forgets the key. */
  | { t: 'store'; key: string; value?: string }
  | { t: 'copy'; text: string }
  | { t: 'open-terminal' }
  | { t: 'open-chat'; session: string }
  | { t: 'open-file'; path: string; line?: number }
  | { t: 'open-edit'; request: string }
  | { t: 'open-changes'; step: string }
  | { t: 'start-host' };

export type ToPage =
  | Forwarded
  | { t: 'opened'; connection: string }
  /** Answers `ready`, and comes again when the page is to show something else. */
  | ({ t: 'setup' } & PageSetup);
