import { createContext, type ComponentChildren, type ComponentType } from 'preact';
import { useContext } from 'preact/hooks';
import type { Client } from '../../src/client/client';

export interface ButtonProps {
  /** `quiet` has no fill, and is for minor actions. The default is `secondary`. */
  kind?: 'primary' | 'secondary' | 'quiet';
  /** The name of a button that holds only an icon. */
  label?: string;
  disabled?: boolean;
  onClick(): void;
  children: ComponentChildren;
}

/** What an entry lends to the shared components. It also defines the CSS variables listed in ui.css. */
export interface Surface {
  client: Client;
  Button: ComponentType<ButtonProps>;
  /** Where a session's draft outlives a reload. An empty text removes it. */
  drafts: { get(session: string): string; set(session: string, text: string): void };
  /** Otherwise Enter starts a new line, and Ctrl+Enter or the button sends. */
  enterSends: boolean;
  openTerminal(session: string): void;
  /** Shows another session's chat. */
  openChat(session: string): void;
  /** Shows one turn's changes, from where it can be undone. */
  openChanges(session: string, step: string): void;
  /** Given where the session's files can be shown. */
  openFile?: (path: string, line?: number) => void;
  /** Shows a request's edit in the editor's diff. */
  openEdit?: (request: string) => void;
  /** The IndexedDB database in which attachments wait until they are uploaded. */
  database?: string;
  /** Given where a missing host can be started. */
  startHost?: () => void;
}

export const SurfaceContext = createContext<Surface | undefined>(undefined);

export function useSurface(): Surface {
  const surface = useContext(SurfaceContext);
  if (!surface) throw new Error('The entry must provide a SurfaceContext.');
  return surface;
}
