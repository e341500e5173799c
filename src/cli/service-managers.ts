// What each system needs in order to run `baton start` for a user. The host is never the service's own process: its
// lock, its reviver and an upgrade work as they do without a service, and no manager kills what the host started.
import { createHash } from 'node:crypto';
import { homedir, userInfo } from 'node:os';
import { join, resolve } from 'node:path';
import type { Env } from '../system/environment';
import type { Paths } from '../system/paths';

export type Step = [program: string, ...args: string[]];

export interface Service {
  name: string;
  file?: { path: string; text: string };
  /** Fails if the manager does not know the service. */
  known: Step;
  /** Once the file is written. */
  install: Step[];
  /** Before the file is deleted. */
  uninstall: Step[];
  /** Makes it start at boot and outlive a logout, where the user may. */
  linger?: Step;
  /** What to do when the manager refuses. */
  advice: string;
}

export function serviceFor(paths: Paths, env: Env, platform = process.platform): Service {
  const usual = paths.home === join(homedir(), '.baton');
  const name = usual ? 'baton' : `baton-${createHash('sha256').update(paths.home).digest('hex').slice(0, 8)}`;
  if (platform === 'win32') return atLogin(name, paths);
  // Node reads it only as it starts, and a private relay is out of reach without it.
  const authority = env['NODE_EXTRA_CA_CERTS'];
  const own = Object.entries({ BATON_HOME: paths.home, ...(authority && { NODE_EXTRA_CA_CERTS: resolve(authority) }) });
  return platform === 'darwin' ? launchd(name, paths, own) : systemd(name, paths, own, env);
}

function systemd(name: string, { launcher }: Paths, variables: [string, string][], env: Env): Service {
  const quote = (text: string) => JSON.stringify(text).replaceAll('%', '%%');
  // systemd takes a quote or a backslash in an argument, but not in the program's own path.
  const baton = `/bin/sh ${quote(launcher).replaceAll('$', '$$$$')}`;
  const text = `[Unit]
Description=Baton, the host of your coding agents

[Service]
Type=oneshot
RemainAfterExit=yes
Environment=${variables.map((pair) => quote(pair.join('='))).join(' ')}
ExecStart=${baton} start
ExecStop=${baton} service leave
# The agents outlive the service, and one that runs out of memory stops no other.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
`;
  const unit = `${name}.service`;
  const systemctl = (...args: string[]): Step => ['systemctl', '--user', ...args];
  return {
    name: unit,
    file: { path: join(env['XDG_CONFIG_HOME'] || join(homedir(), '.config'), 'systemd', 'user', unit), text },
    known: systemctl('cat', unit),
    install: [systemctl('daemon-reload'), systemctl('enable', '--now', unit)],
    // A unit that is stopped without its file has lost its KillMode.
    uninstall: [systemctl('disable', '--now', unit)],
    linger: ['loginctl', '--no-ask-password', 'enable-linger'],
    advice: `Log in as this user, not through su or sudo. Without systemd, as in a container, run \`${launcher} start\` at start-up.`,
  };
}

function launchd(name: string, { launcher }: Paths, variables: [string, string][]): Service {
  const string = (text: string) => `<string>${text.replace(/[&<>]/g, (char) => `&#${char.charCodeAt(0)};`)}</string>`;
  const label = `local.${name}`;
  const text = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${string(label)}
  <key>ProgramArguments</key><array>${string(launcher)}${string('start')}</array>
  <key>EnvironmentVariables</key><dict>${variables.map(([key, value]) => `<key>${key}</key>${string(value)}`).join('')}</dict>
  <key>RunAtLoad</key><true/>
  <key>AbandonProcessGroup</key><true/>
  <key>ProcessType</key>${string('Interactive')}
</dict>
</plist>
`;
  const path = join(homedir(), 'Library', 'LaunchAgents', `${label}.plist`);
  const domain = `gui/${userInfo().uid}`;
  return {
    name: label,
    file: { path, text },
    known: ['launchctl', 'print', `${domain}/${label}`],
    install: [['launchctl', 'bootstrap', domain, path]],
    uninstall: [['launchctl', 'bootout', `${domain}/${label}`]],
    advice: "Log in at the Mac's own screen as this user, and try again.",
  };
}

function atLogin(name: string, { launcher }: Paths): Service {
  const value = [String.raw`HKCU\Software\Microsoft\Windows\CurrentVersion\Run`, '/v', name];
  return {
    name,
    known: ['reg', 'query', ...value],
    install: [['reg', 'add', ...value, '/d', `"${launcher}" start`, '/f']],
    uninstall: [['reg', 'delete', ...value, '/f']],
    advice: `Put a shortcut to \`${launcher} start\` in your Startup folder instead.`,
  };
}
