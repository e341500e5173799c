import { useState } from 'preact/hooks';
import { Problem } from '../../../src/protocol/errors';
import type { Composing } from '../composer';
import { Icon } from '../icon';
import { useSurface } from '../surface';
import { clockTime } from '../time';
import { Sign, Tap } from './parts';
import { uploadsOf } from './uploads';

const HOUR = 3_600_000;

export function AddMenu({ session, draft, panel, run }: Composing) {
  const { enterSends } = useSurface();
  const pick = (options: { accept?: string; capture?: string; multiple?: boolean }) => () => {
    const input = Object.assign(document.createElement('input'), { type: 'file', hidden: true, ...options });
    // Safari loses the choice of an input that is not in the page.
    document.body.append(input);
    input.onchange = input.oncancel = () => {
      run(async () => uploadsOf(draft).add([...(input.files ?? [])]));
      input.remove();
    };
    input.click();
    panel.value = undefined;
  };
  const blank = !draft.text.value.trim() && !draft.files.value.length;
  return (
    <>
      {session.can.images && !enterSends && (
        <Tap class="entry-line" onClick={pick({ accept: 'image/*', capture: 'environment' })}>
          <Sign name="camera" />
          Camera
        </Tap>
      )}
      {session.can.images && (
        <Tap class="entry-line" onClick={pick({ accept: 'image/*', multiple: true })}>
          <Sign name="photo" />
          Photos
        </Tap>
      )}
      <Tap class="entry-line" onClick={pick({ multiple: true })}>
        <Sign name="file" />
        Files
      </Tap>
      <Tap class="entry-line" disabled={blank} onClick={() => (panel.value = 'later')}>
        <Icon name="clock" />
        Send later
      </Tap>
    </>
  );
}

/** As a `datetime-local` input writes it. */
const local = (at: number) => new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

export function Later({ timeline, send, run }: Composing) {
  const { Button } = useSurface();
  const now = Date.now();
  const [chosen, setChosen] = useState(local(now + 2 * HOUR));
  const morning = new Date(now);
  morning.setDate(morning.getDate() + 1);
  const resets = (timeline?.usage.limits ?? []).flatMap(({ label, resetsAt }) =>
    resetsAt && resetsAt > now ? [{ label: `At reset: ${label}`, at: resetsAt }] : [],
  );
  const presets = [
    { label: 'In an hour', at: now + HOUR },
    { label: 'Tomorrow', at: morning.setHours(9, 0, 0, 0) },
    ...resets,
  ];
  const schedule = () => {
    const at = new Date(chosen).getTime();
    if (at > Date.now()) send(at);
    else run(() => Promise.reject(new Problem('Pick a time that is still to come.')));
  };
  return (
    <>
      {presets.map(({ label, at }) => (
        <Tap class="entry-line" onClick={() => send(at)}>
          <span>{label}</span> <small>{clockTime(at)}</small>
        </Tap>
      ))}
      <div class="entry-line">
        <input
          type="datetime-local"
          aria-label="Time"
          value={chosen}
          onInput={({ currentTarget }) => setChosen(currentTarget.value)}
        />
        <Button kind="primary" onClick={schedule}>
          Schedule
        </Button>
      </div>
    </>
  );
}
