import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { TerminalStream } from '../../src/client/terminal';
import { isLive, type Session } from '../../src/protocol/overview';
import { plain } from '../../src/protocol/text';
import { Field } from '../ui/field';
import { Icon, type IconName } from '../ui/icon';
import { onDemand } from '../ui/on-demand';
import { ConnectionBanner, Empty, Ended } from '../ui/states';
import { useSurface } from '../ui/surface';
import { Button } from './controls';
import type { Emulator } from './emulator';

const emulator = onDemand(() => import('./emulator'));

/** A program takes a key that comes with text for part of a paste, so it follows this many milliseconds later. */
const KEY_AFTER_TEXT = 100;

const KEYS: { label: string; face?: string; icon?: IconName; data: string }[] = [
  { label: 'Esc', data: '\x1b' },
  { label: 'Tab', data: '\t' },
  { label: 'Ctrl-C', face: '^C', data: '\x03' },
  { label: 'Left', icon: 'left', data: '\x1b[D' },
  { label: 'Up', icon: 'up', data: '\x1b[A' },
  { label: 'Down', icon: 'down', data: '\x1b[B' },
  { label: 'Right', icon: 'right', data: '\x1b[C' },
  { label: 'Backspace', icon: 'erase', data: '\x7f' },
];

interface Attached {
  view: Emulator;
  stream: TerminalStream;
}

export function Terminal({ session }: { session: Session }) {
  const { client } = useSurface();
  const loaded = emulator.use();
  const box = useRef<HTMLDivElement>(null);
  const [attached, setAttached] = useState<Attached>();

  useLayoutEffect(() => {
    if (!loaded || !box.current) return;
    const view = new loaded.Emulator(box.current);
    // It names no size, so that looking resizes nothing.
    const stream = client.terminal(session.id, view);
    setAttached({ view, stream });
    return () => {
      stream.close();
      view.dispose();
    };
  }, [loaded, client, session.id]);

  return (
    <div class="terminal-pane">
      <ConnectionBanner />
      {loaded && <div class="screen" ref={box} role="region" aria-label="Terminal screen" tabIndex={0} />}
      {!loaded && !emulator.failed.value && <Empty icon="spinner" title="Loading the terminal…" />}
      {!loaded && emulator.failed.value && (
        <Empty icon="alert" title="The terminal did not load" text="Reload once your computer can be reached.">
          <Button onClick={() => location.reload()}>Reload</Button>
        </Empty>
      )}
      <div class="dock">{isLive(session) ? <Keyboard attached={attached} /> : <Ended session={session} />}</div>
    </div>
  );
}

/** Text is finished in a real text box, where IME and autocorrect can change it, and only then goes out, once. */
function Keyboard({ attached }: { attached: Attached | undefined }) {
  const online = useSurface().client.link.value.state === 'online';
  const [text, setText] = useState('');
  const sent = useRef<Promise<unknown>>(Promise.resolve());
  const disabled = !online || !attached;

  /** Sends the text so far, and then `key`. */
  const press = (key = '') => {
    if (disabled) return;
    const { view, stream } = attached;
    const { bracketedPasteMode, applicationCursorKeysMode } = view.modes;
    const lines = plain(text).replaceAll('\n', '\r');
    const typed = bracketedPasteMode && /[\r\t]/.test(lines) ? `\x1b[200~${lines}\x1b[201~` : lines;
    setText('');
    stream.fit(view.size);
    view.toEnd();
    sent.current = sent.current.then(async () => {
      if (typed && !stream.input(typed)) return setText((since) => text + since);
      if (typed && key) await new Promise((resolve) => setTimeout(resolve, KEY_AFTER_TEXT));
      if (key) stream.input(applicationCursorKeysMode ? key.replace('\x1b[', '\x1bO') : key);
    });
  };

  return (
    <div class="composer">
      <div class="keys">
        {KEYS.map(({ label, face = label, icon, data }) => (
          <Button label={label} disabled={disabled} onClick={() => press(data)}>
            {icon ? <Icon name={icon} /> : face}
          </Button>
        ))}
      </div>
      <div class="composer-row">
        <Field
          verbatim
          label="Terminal input"
          placeholder="Type here"
          value={text}
          onInput={setText}
          onSubmit={() => press('\r')}
        />
        {text && (
          <Button disabled={disabled} onClick={() => press()}>
            Type
          </Button>
        )}
        <Button kind="primary" label="Enter" disabled={disabled} onClick={() => press('\r')}>
          <Icon name="enter" />
        </Button>
      </div>
    </div>
  );
}
