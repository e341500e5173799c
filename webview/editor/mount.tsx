// Makes components follow the client's signals.
import '@preact/signals';
import { render, type ComponentChildren } from 'preact';
import { Client } from '../../src/client/client';
import type { Letter } from '../../src/client/outbox';
import { LOCAL_WINDOW, REMOTE_WINDOW } from '../../src/protocol/channel';
import type { PageSetup } from '../../src/protocol/webview';
import { resumeAnswers } from '../ui/answers';
import { SurfaceContext, type Surface } from '../ui/surface';
import { Button } from './controls';
import { dial, onSetup, tell } from './extension';
import './editor.css';

const DRAFT = 'draft';
const LETTER = 'letter:';

function surfaceWith(stored: Record<string, string>, elsewhere?: boolean): Surface {
  const keep = (key: string, value: string | undefined) => tell({ t: 'store', key, value });
  const store = {
    load: () =>
      Object.entries(stored).flatMap(([key, json]) => (key.startsWith(LETTER) ? (JSON.parse(json) as Letter) : [])),
    put: (letter: Letter) => keep(LETTER + letter.args.id, JSON.stringify(letter)),
    remove: (id: string) => keep(LETTER + id, undefined),
  };
  const client = new Client({ dial, window: elsewhere ? REMOTE_WINDOW : LOCAL_WINDOW, store });
  resumeAnswers(client);
  return {
    client,
    Button,
    drafts: {
      get: () => stored[DRAFT] ?? '',
      set: (_, text) => text !== (stored[DRAFT] ?? '') && keep(DRAFT, (stored[DRAFT] = text) || undefined),
    },
    enterSends: true,
    openTerminal: () => tell({ t: 'open-terminal' }),
    openChat: (session) => tell({ t: 'open-chat', session }),
    openChanges: (_, step) => tell({ t: 'open-changes', step }),
    openFile: elsewhere ? undefined : (path, line) => tell({ t: 'open-file', path, line }),
    openEdit: (request) => tell({ t: 'open-edit', request }),
    startHost: elsewhere ? undefined : () => tell({ t: 'start-host' }),
  };
}

/** Shows `view` with a connection of its own to the host. */
export function mount(view: (setup: PageSetup) => ComponentChildren): void {
  const stored: Record<string, string> = {};
  let surface: Surface | undefined;
  onSetup((setup) => {
    Object.assign(stored, setup.stored);
    surface ??= surfaceWith(stored, setup.elsewhere);
    render(<SurfaceContext.Provider value={surface}>{view(setup)}</SurfaceContext.Provider>, document.body);
  });
}
