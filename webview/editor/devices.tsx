import type { Device } from '../../src/protocol/overview';
import { oneLine } from '../../src/protocol/text';
import { Failure, useAction } from '../ui/action';
import { useSurface } from '../ui/surface';

const dated = (time: number) => new Date(time).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' });

export function Devices({ devices }: { devices: Device[] }) {
  const { client, Button } = useSurface();
  const { run, error } = useAction();
  const revoke = (device: string) => run(() => client.call('revoke', { device }));
  return (
    <section aria-label="Paired devices">
      <h2>Paired devices</h2>
      {!devices.length && <p class="note">None yet.</p>}
      {devices.map(({ id, name, online, lastSeen, pairedAt }) => (
        <div key={id} class="row" role="group" aria-label={name}>
          <p>
            {oneLine(name)}
            <small>
              {online ? <span class="online">Connected</span> : `Last seen ${dated(lastSeen)}`} · Paired{' '}
              {dated(pairedAt)}
            </small>
          </p>
          <Button onClick={() => revoke(id)}>Revoke</Button>
        </div>
      ))}
      {devices.length > 1 && (
        <div class="actions">
          <Button onClick={() => revoke('all')}>Revoke all</Button>
        </div>
      )}
      <Failure error={error} />
    </section>
  );
}
