// Each screen and each sheet is an entry in the browser's history, so its back button does what the app's does.
import { signal } from '@preact/signals';

export interface Route {
  session?: string;
  /** From a notification: the host key of the session's machine. */
  machine?: string;
  tab?: 'chat' | 'changes' | 'terminal';
  /** A screen that covers the session: one of `PAGES` in session.tsx. */
  page?: string;
  /** On the Changes tab: the scope, and a turn other than the last. */
  scope?: string;
  step?: string;
  /** On the Files page: what is open, from the session's folder, and the line to show. */
  path?: string;
  line?: string;
  sheet?:
    | 'new'
    | 'menu'
    | 'tasks'
    | 'rename'
    | 'remove'
    | 'merge'
    | 'discard'
    | 'switch'
    | 'agent'
    | 'settings'
    | 'machine'
    | 'comment'
    | 'comments'
    | 'undo';
  view?: 'history' | 'agents';
  /** In the history: one project's folder, and the conversation that is open. */
  project?: string;
  past?: string;
  /** Whose details the `agent` sheet shows. */
  agent?: string;
}

const read = (): Route => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const route = signal<Route>({});

/** How many of the app's own entries lie behind this one. */
const depth = (): number => Number(history.state) || 0;

function write(method: 'pushState' | 'replaceState', next: Route, behind: number): void {
  const hash = String(new URLSearchParams(Object.entries(next).filter(([, value]) => value)));
  history[method](behind, '', hash ? `#${hash}` : location.pathname);
  route.value = next;
}

export const push = (next: Route): void => write('pushState', next, depth() + 1);
export const replace = (next: Route): void => write('replaceState', next, depth());

export function home(): void {
  if (depth()) history.go(-depth());
  else replace({});
}

/** One screen back, or to `parent` where the app started on this one. */
export function back(parent: Route = {}): void {
  if (depth()) history.back();
  else replace(parent);
}

/** In place of another sheet, if the address names one. */
export function openSheet(sheet: Route['sheet']): void {
  (route.peek().sheet ? replace : push)({ ...route.peek(), sheet });
}

export function closeSheet(): void {
  if (!route.peek().sheet) return;
  route.value = { ...route.peek(), sheet: undefined };
  back(route.peek());
}

export function followAddress(): void {
  route.value = read();
}
