import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { TerminalStream } from '../../src/client/terminal';
import { isLive, type Session } from '../../src/protocol/overview';
import { plain } from '../../src/protocol/text';
import { Copy } from '../ui/code';
import { Field } from '../ui/field';
import { tick } from '../ui/haptics';
import { Icon, type IconName } from '../ui/icon';
import { ConnectionBanner, Ended } from '../ui/states';
import { useSurface } from '../ui/surface';
import { Button } from './controls';
import { Emulator } from './emulator';
import './terminal.css';

/** A program takes a key that comes with text for part of a paste, so it follows this many milliseconds later. */
const KEY_AFTER_TEXT = 100;

/** In two rows, with the arrows as on a keyboard. Ctrl has no data: it changes the next key. */
const KEYS: { label: string; face?: string; icon?: IconName; data?: string }[] = [
  { label: 'Esc', data: '\x1b' },
  { label: 'Tab', data: '\t' },
  { label: 'Shift+Tab', face: '⇧Tab', data: '\x1b[Z' },
  { label: 'Ctrl' },
  { label: 'Ctrl-C', face: '^C', data: '\x03' },
  { label: 'Up', icon: 'up', data: '\x1b[A' },
  { label: 'Backspace', icon: 'erase', data: '\x7f' },
  { label: 'Page up', face: 'PgUp', data: '\x1b[5~' },
  { label: 'Page down', face: 'PgDn', data: '\x1b[6~' },
  { label: 'y', data: 'y' },
  { label: 'n', data: 'n' },
  { label: 'Left', icon: 'left', data: '\x1b[D' },
  { label: 'Down', icon: 'down', data: '\x1b[B' },
  { label: 'Right', icon: 'right', data: '\x1b[C' },
];
const ARROW = /^\x1b\[([A-D])$/;

/** What `key` sends while Ctrl is held. */
function withControl(key: string): string {
  if (/^[ @-_a-z]$/.test(key)) return String.fromCharCode(key.charCodeAt(0) & 0x1f);
  return key.replace(ARROW, '\x1b[1;5$1');
}

interface Attached {
  view: Emulator;
  stream: TerminalStream;
  /** Resolves once all keys that were pressed have gone out. */
  sent: Promise<unknown>;
}

export function Terminal({ session }: { session: Session }) {
  const { client } = useSurface();
  const box = useRef<HTMLDivElement>(null);
  const [attached, setAttached] = useState<Attached>();
  /** The terminal's text, held still while the user selects from it. */
  const [frozen, setFrozen] = useState<string>();
  const still = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => still.current?.scrollTo(0, still.current.scrollHeight), [frozen]);

  useLayoutEffect(() => {
    if (!box.current) return;
    const view = new Emulator(box.current, (data) => stream.input(data));
    // It names no size, so that looking resizes nothing.
    const stream = client.terminal(session.id, view);
    const opened = { view, stream, sent: Promise.resolve() };
    setAttached(opened);
    return () =>
      void opened.sent.finally(() => {
        stream.close();
        view.dispose();
      });
  }, [client, session.id]);

  const fit = () => {
    if (!attached) return;
    const { view, stream } = attached;
    view.keepZoom();
    view.toEnd();
    stream.fit(view.size);
    // No key, but it takes the size as one does.
    stream.input('');
  };

  return (
    <div class="terminal-pane">
      <ConnectionBanner />
      <div class="screen-tools">
        <Button kind="quiet" disabled={!isLive(session) || client.link.value.state !== 'online'} onClick={fit}>
          Fit to phone
        </Button>
        {frozen !== undefined && <Copy text={frozen} label="Copy all" />}
        <Button kind="quiet" onClick={() => setFrozen(frozen === undefined ? attached?.view.text : undefined)}>
          {frozen === undefined ? 'Select text' : 'Done'}
        </Button>
      </div>
      <div class="screen-stack">
        <div class="screen" ref={box} role="region" aria-label="Terminal screen" tabIndex={0} />
        {frozen !== undefined && (
          <pre class="screen-text" ref={still} tabIndex={0}>
            {frozen}
          </pre>
        )}
      </div>
      <div class="dock">
        {isLive(session) ? (
          <Keyboard attached={attached} onKey={() => setFrozen(undefined)} />
        ) : (
          <Ended session={session} />
        )}
      </div>
    </div>
  );
}

/** Text is finished in a real text box, where IME and autocorrect can change it, and only then goes out, once. */
function Keyboard({ attached, onKey }: { attached: Attached | undefined; onKey(): void }) {
  const online = useSurface().client.link.value.state === 'online';
  const [text, setText] = useState('');
  const [control, setControl] = useState(false);
  const input = useRef<HTMLTextAreaElement>(null);
  const disabled = !online || !attached;

  /** Sends the text so far, and then `key`. */
  const press = (pressed = '') => {
    if (disabled) return;
    const key = control ? withControl(pressed) : pressed;
    const { view, stream } = attached;
    const { bracketedPasteMode, applicationCursorKeysMode } = view.modes;
    const lines = plain(text).replaceAll('\n', '\r');
    const typed = bracketedPasteMode && /[\r\t]/.test(lines) ? `\x1b[200~${lines}\x1b[201~` : lines;
    setText('');
    setControl(false);
    tick();
    onKey();
    stream.fit(view.size);
    view.toEnd();
    attached.sent = attached.sent.then(async () => {
      if (typed && !stream.input(typed)) return setText((since) => text + since);
      if (typed && key) await new Promise((resolve) => setTimeout(resolve, KEY_AFTER_TEXT));
      if (key) stream.input(applicationCursorKeysMode ? key.replace(ARROW, '\x1bO$1') : key);
    });
  };
  const holdControl = () => {
    setControl(!control);
    if (!control) input.current?.focus();
  };
  const onInput = (next: string) => {
    if (!control || disabled || next.length !== text.length + 1 || !next.startsWith(text)) return setText(next);
    // The letter is a key, and no text.
    if (input.current) input.current.value = '';
    press(next.slice(-1));
  };

  return (
    <div class="composer">
      <div class="keys">
        {KEYS.map(({ label, face = label, icon, data }) => (
          <Button
            kind={!data && control ? 'primary' : 'secondary'}
            label={label}
            {...(!data && { 'aria-pressed': control })}
            disabled={disabled}
            onClick={() => (data ? press(data) : holdControl())}
          >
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
          inputRef={input}
          onInput={onInput}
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
