// Leads to the checklist from the first screen, without standing in its way.
import { signal } from '@preact/signals';
import { Icon } from '../ui/icon';
import { useSurface } from '../ui/surface';
import { Button } from './controls';
import { storageOf, type Machine } from './machines';
import { push, route } from './route';

/** Holds the device's id, since a device that pairs anew starts without notifications. */
const SET_UP = 'set-up';
const finished = signal<string[]>([]);

export const wantsSetUp = (machine: Machine): boolean =>
  isSecureContext &&
  !finished.value.includes(machine.deviceKey) &&
  storageOf(machine).get(SET_UP) !== String(machine.device);

export function finishSetUp(machine: Machine): void {
  finished.value = [...finished.peek(), machine.deviceKey];
  storageOf(machine).set(SET_UP, String(machine.device));
}

export const openSettings = (): void => push({ ...route.peek(), sheet: 'settings' });

/** `invites` is for a screen that does not show the checklist itself. */
export function SetUpBanner({ machine, invites }: { machine: Machine; invites: boolean }) {
  const state = useSurface().client.overview.value?.devices.find(({ id }) => id === machine.device)?.push?.state;
  const lapsed = state === 'lapsed';
  if (!lapsed && (!invites || state === 'on' || !wantsSetUp(machine))) return null;
  return (
    <div class={lapsed ? 'banner' : 'banner hint'}>
      <span>{lapsed ? 'Notifications have stopped.' : 'Get notified when an agent needs you.'}</span>
      <Button kind="quiet" onClick={openSettings}>
        {lapsed ? 'Fix' : 'Set up'}
      </Button>
      {!lapsed && (
        <Button kind="quiet" label="Not now" onClick={() => finishSetUp(machine)}>
          <Icon name="close" />
        </Button>
      )}
    </div>
  );
}
