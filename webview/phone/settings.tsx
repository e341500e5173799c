import { useState } from 'preact/hooks';
import type { Device } from '../../src/protocol/overview';
import { Failure, useAction } from '../ui/action';
import { useSurface } from '../ui/surface';
import { Checklist } from './checklist';
import { age } from './clock';
import { Button } from './controls';
import { enter } from './entry';
import { intoView, Invite } from './invite';
import { machines, type Machine } from './machines';
import { pushOf } from './notifications';
import { replace } from './route';
import { Sheet } from './sheet';

export function Settings({ machine }: { machine: Machine }) {
  const { client } = useSurface();
  const { run, error } = useAction();
  const overview = client.overview.value;
  const { state, previews } = pushOf(machine, overview);
  return (
    <Sheet title={machines.value.length > 1 ? `Settings for ${machine.name}` : 'Settings'}>
      <div class="sheet-body">
        <section class="stack" aria-label="This device">
          <h3 class="caption">This device</h3>
          <Checklist machine={machine} />
          {state === 'on' && (
            <label class="list setting">
              <span>
                <b>Previews</b>
                <small>
                  Show the request on the lock screen, where anyone who holds this device may be able to answer it.
                </small>
              </span>
              <input
                type="checkbox"
                role="switch"
                checked={previews}
                onChange={() => run(() => client.call('setPush', { previews: !previews }))}
              />
            </label>
          )}
          <Failure error={error} />
        </section>
        <section class="stack" aria-label="Devices">
          <h3 class="caption">Paired with {overview?.machine ?? machine.name}</h3>
          <ul class="list">
            {overview?.devices.map((device) => (
              <DeviceRow key={device.id} device={device} own={device.id === machine.device} />
            ))}
          </ul>
          <Invite label="Pair another device" />
          {isSecureContext && <Button onClick={() => (replace({}), enter(undefined))}>Add a machine</Button>}
        </section>
      </div>
    </Sheet>
  );
}

function DeviceRow({ device: { id, name, online, lastSeen, peer }, own }: { device: Device; own: boolean }) {
  const { client } = useSurface();
  const { run, busy, error } = useAction();
  const [asking, setAsking] = useState(false);
  const verb = own ? 'Unpair' : 'Revoke';
  const seen = age(lastSeen) === 'now' ? 'Seen just now' : `Seen ${age(lastSeen)} ago`;
  return (
    <li class="setting">
      <span>
        <b>{name}</b>
        <small>
          {own ? 'This device' : online ? 'Online' : seen}
          {peer && ' · messages only'}
        </small>
      </span>
      <Button onClick={() => setAsking(!asking)}>{asking ? 'Cancel' : verb}</Button>
      {asking && (
        <div class="stack" ref={intoView}>
          <small>
            {own
              ? 'All that Baton keeps here is erased, unsent messages too.'
              : 'It is cut off at once, and must pair again.'}
          </small>
          <Button kind="danger" disabled={busy} onClick={() => run(() => client.call('revoke', { device: id }))}>
            {verb} {own ? 'this device' : name}
          </Button>
          <Failure error={error} />
        </div>
      )}
    </li>
  );
}
