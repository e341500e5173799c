// Finds and runs Tailscale's command line, and says what its failures mean.
import { execFile } from 'node:child_process';
import { homedir } from 'node:os';
import { join } from 'node:path';
import * as v from 'valibot';
import { Problem } from '../../protocol/errors';
import { oneLine } from '../../protocol/text';
import { findExecutable } from '../../system/executable';
import type { RouteContext } from './route';

const ANSWER_WITHIN = 15_000;
/** `serve` prints this where the tailnet has no HTTPS yet, and then waits for the user. */
const CONSENT = /To enable[^\n]*\s+(https:\/\/\S+)\s/;

const MAC_APP = 'Applications/Tailscale.app/Contents/MacOS/Tailscale';
/** Its apps put nothing on the PATH. */
const PLACES: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: [`/${MAC_APP}`, `~/${MAC_APP}`],
  win32: [join(process.env['ProgramFiles'] ?? 'C:\\Program Files', 'Tailscale', 'tailscale.exe')],
};

const CAUSES: [RegExp, string][] = [
  [
    /access denied/i,
    'Tailscale does not let your account change what it serves. Run `sudo tailscale set --operator=$USER` once, and try again.',
  ],
  [
    /failed to connect|not running|doesn't appear to be running/i,
    'Tailscale is not running. Open its app, or on Linux run `sudo systemctl start tailscaled`.',
  ],
  [/flag provided but not defined|unknown subcommand/i, 'This Tailscale is too old. Update it to 1.52 or later.'],
];

export const Status = v.object({
  BackendState: v.string(),
  AuthURL: v.nullish(v.string()),
  Self: v.nullish(v.object({ DNSName: v.pipe(v.string(), v.regex(/^[\w.-]*$/)) })),
  CertDomains: v.nullish(v.array(v.string()), []),
});

const table = <S extends v.GenericSchema>(row: S) => v.nullish(v.record(v.string(), row), {});
const ports = {
  TCP: table(v.unknown()),
  Web: table(v.object({ Handlers: table(v.object({ Proxy: v.optional(v.string()) })) })),
  AllowFunnel: table(v.boolean()),
};
export const ServeConfig = v.nullable(v.object({ ...ports, Foreground: table(v.object(ports)) }), {});
export type ServeConfig = v.InferOutput<typeof ServeConfig>;

export interface Tailscale {
  run(...args: string[]): Promise<string>;
  /** Runs a command with `--json`. */
  read<T>(schema: v.GenericSchema<unknown, T>, ...args: string[]): Promise<T>;
}

export async function findTailscale(context: RouteContext): Promise<Tailscale | undefined> {
  // Without this variable, the macOS app opens its window.
  const env = { ...(await context.env()), TAILSCALE_BE_CLI: '1' };
  const names = ['tailscale', ...(PLACES[process.platform] ?? [])];
  const file = names.map((name) => findExecutable(name, env)).find(Boolean);
  if (!file) return undefined;

  const run = (...args: string[]) =>
    new Promise<string>((resolve, reject) => {
      const limits = { signal: context.signal, timeout: ANSWER_WITHIN, maxBuffer: 64 * 1024 * 1024 };
      const child = execFile(file, args, { ...limits, env, cwd: homedir(), windowsHide: true }, (error, out, err) => {
        if (!error) return resolve(out);
        const said = error.killed ? 'it did not answer' : oneLine(err || out || error.message, 300);
        const other = `\`tailscale ${args.join(' ')}\` failed: ${said}. Check that it runs in your terminal.`;
        reject(new Problem(CAUSES.find(([sign]) => sign.test(said))?.[1] ?? other, 'tailscale'));
      });
      let output = '';
      child.stdout?.on('data', (chunk: string) => {
        const link = !args.includes('--json') && CONSENT.exec((output += chunk))?.[1];
        if (!link) return;
        reject(noHttps(link));
        child.kill();
      });
    });

  return {
    run,
    async read(schema, ...args) {
      const text = await run(...args, '--json');
      try {
        return v.parse(schema, JSON.parse(text));
      } catch {
        throw new Problem(`Baton cannot read what \`tailscale ${args.join(' ')}\` prints. Update both.`, 'tailscale');
      }
    },
  };
}

export const noHttps = (link: string): Problem =>
  new Problem(`HTTPS is not enabled in your Tailscale network. Enable it at ${link} and try again.`, 'tailscale');
