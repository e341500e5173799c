// The one place that says which tests a system cannot run. `runner.ts` skips them, each with its reason.

interface Need {
  what: string;
  lacking(platform: string, env: NodeJS.ProcessEnv): boolean;
  /** Each is a file, and may go on with ` > ` and the start of a title in it. A folder ends with a slash. */
  tests: string[];
  but?: string[];
}

export const NEEDS: Need[] = [
  {
    what: 'the namespaces that `npm test` makes on Linux',
    lacking: (_, env) => env.BATON_ISOLATED !== '1',
    tests: ['unit/bridge-routes > this Wi-Fi', 'system/relay > with three nodes', 'system/storage > a disk'],
  },
  {
    what: 'WebKitGTK, which exists only for Linux',
    lacking: (platform) => platform !== 'linux',
    tests: ['system/phone-webkit'],
  },
  {
    what: 'systemd',
    lacking: (platform) => platform !== 'linux',
    tests: ['system/service'],
    but: ['system/service > launchd and Windows'],
  },
  {
    what: 'a POSIX shell for its agents, stand-ins or signals',
    lacking: (platform) => platform === 'win32',
    tests: ['system/', 'editor/', 'unit/awake > keeping awake', 'unit/system > a profile that hangs', 'unit/tmux-find'],
    but: [
      'system/every-system',
      'system/fuzz-host',
      'system/phone-connect',
      'system/phone-seal',
      'system/transcripts',
      'system/uploads',
      'system/worktree-git',
      'editor/oldest',
      'editor/trust',
    ],
  },
  {
    what: 'tmux',
    lacking: (platform) => platform === 'win32',
    tests: ['system/every-system > a program whose agent'],
  },
  {
    what: 'file names with a line break, and links',
    lacking: (platform) => platform === 'win32',
    tests: [
      'unit/files > without git',
      'unit/files > folders start',
      'unit/portability > on macOS a file',
      'system/worktree-git > commits and loose work',
    ],
  },
];

/** Why a test cannot run here, if it cannot. `name` is like `system/pty > its suite > its title`. */
export function obstacleTo(name: string, platform: string = process.platform, env = process.env): string | undefined {
  const fits = (entry: string) => name.startsWith(/ > |\/$/.test(entry) ? entry : `${entry} > `);
  const need = NEEDS.find(({ lacking, tests, but }) => lacking(platform, env) && tests.some(fits) && !but?.some(fits));
  return need && `It needs ${need.what}.`;
}
