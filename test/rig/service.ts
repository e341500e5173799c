import { standIn } from './stand-in';

/** Puts stand-ins for the service managers first on a sandbox's PATH, so that no test reaches the machine's own. */
export function serviceManagers(box) {
  const systemctl = standIn(box.bin, 'systemctl');
  systemctl.set({ env: { ...box.desktopEnv, BATON_HOME: undefined } });
  const [loginctl, launchctl] = ['loginctl', 'launchctl'].map((name) => standIn(box.bin, name, 'obliging'));
  return { systemctl, loginctl, launchctl };
}
