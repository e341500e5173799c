import { resolve } from 'node:path';
import { Problem } from '../../protocol/errors';

const SHORT: Record<string, string> = {
  '-c': '--config',
  '-i': '--image',
  '-m': '--model',
  '-p': '--profile',
  '-s': '--sandbox',
  '-a': '--ask-for-approval',
  '-C': '--cd',
};
const VALUED = [...Object.values(SHORT), '--enable', '--disable', '--add-dir', '--local-provider'];
const FOR_BOTH = ['--config', '--enable', '--disable', '--strict-config'];
const ONLY_AT_FIRST = ['--last', '--all', '--include-non-interactive', '--worktree', '--approve-for-me'];
const ELSEWHERE = ['--remote', '--remote-auth-token-env', '--cloud', '--env'];
const OTHER_COMMANDS =
  /^(agents|e|exec|review|login|logout|mcp|plugin|app-server|remote-control|completion|update|doctor|sandbox|debug|queue|archive|unarchive|delete|exec-server|features|help)$/;
const PERMISSION_KEY = /^(sandbox_|approval|default_permissions|permissions)/;

export interface Arguments {
  server: string[];
  ui: string[];
  profile?: string;
  /** Baton sends it, once the session's settings hold. */
  first?: { text: string; images: string[] };
}

/** Deals the user's arguments out to the server and the UI. `carryOn` is `resume` or `fork` and a thread. */
export function dealArguments(args: string[], cwd: string, carryOn?: string[]): Arguments {
  const { flags, words } = parse(args);
  const [command = ''] = words;
  const foreign = flags.find(([name]) => ELSEWHERE.includes(name))?.[0] ?? OTHER_COMMANDS.exec(command)?.[0];
  if (foreign) throw new Problem(`Baton cannot follow \`codex ${foreign}\`. Run it in a Shell session.`);
  const has = (name: string) => flags.some((flag) => flag[0] === name);
  const valuesOf = (name: string) => flags.flatMap((flag) => (flag[0] === name && flag[1]) || []);
  const own = command === 'resume' || command === 'fork' ? words.splice(0, has('--last') ? 1 : 2) : [];
  const opening = carryOn ?? own;
  const server: string[] = [];
  const ui = [...opening];
  for (const [name, value] of flags) {
    const flag = value === undefined ? name : `${name}=${value}`;
    const permissions = permissionsOf(name, value);
    if (permissions) server.push(...permissions.map((setting) => `--config=${setting}`));
    else if (FOR_BOTH.includes(name)) server.push(flag);
    // A UI that is joined to a server refuses permissions for a thread that exists, and further folders for any.
    const refused = (permissions && opening.length > 0) || ['--add-dir', '--no-daemon', '--image'].includes(name);
    if (!refused && !(carryOn && ONLY_AT_FIRST.includes(name))) ui.push(flag);
  }
  const roots = valuesOf('--add-dir').map((folder) => resolve(cwd, folder));
  if (roots.length) server.push(`--config=sandbox_workspace_write.writable_roots=${JSON.stringify(roots)}`);
  // Without a folder, it would not ask whether the user trusts it.
  if (!has('--cd')) ui.push(`--cd=${cwd}`);
  const images = valuesOf('--image').flatMap((list) => list.split(',').map((file) => resolve(cwd, file)));
  const text = words.join(' ');
  const profile = valuesOf('--profile').at(-1);
  return { server, ui, profile, ...(!carryOn && (text || images.length > 0) && { first: { text, images } }) };
}

function permissionsOf(name: string, value = ''): string[] | undefined {
  if (name === '--sandbox') return [`sandbox_mode=${value}`];
  if (name === '--ask-for-approval') return [`approval_policy=${value}`];
  if (name === '--config' && PERMISSION_KEY.test(value)) return [value];
  const bypasses = name === '--yolo' || name === '--dangerously-bypass-approvals-and-sandbox';
  return bypasses ? ['sandbox_mode=danger-full-access', 'approval_policy=never'] : undefined;
}

function parse(args: string[]): { flags: [string, string?][]; words: string[] } {
  const rest = [...args];
  const flags: [string, string?][] = [];
  const words: string[] = [];
  for (let arg; (arg = rest.shift()) !== undefined;) {
    const [, written, attached] = /^(--[^=\s]+|-\w)(?:=?(.+))?$/s.exec(arg) ?? [];
    if (arg === '--') words.push(...rest.splice(0));
    else if (!written) words.push(arg);
    else {
      const name = SHORT[written] ?? written;
      flags.push([name, attached ?? (VALUED.includes(name) ? rest.shift() : undefined)]);
      while (name === '--image' && !attached && rest[0] && !rest[0].startsWith('-')) flags.push([name, rest.shift()]);
    }
  }
  return { flags, words };
}
