import type { Command } from 'commander';
import { Problem } from '../protocol/errors';
import { connect } from './connection';
import { type Format, Misuse, print } from './output';

type CommitOptions = Format & { message: string; staged?: boolean; replaceStaged?: boolean };
type RequestOptions = Format & { title?: string; body?: string; base?: string; draft?: boolean };

export function addPublishing(program: Command): void {
  const command = (usage: string, description: string) =>
    program.command(usage).description(description).option('--json', 'print JSON');
  program.commandsGroup("Publish a session's work:");
  command('commit <id> [paths...]', "commit all changes, or these paths from the repository's top")
    .requiredOption('-m, --message <message>', 'the commit message')
    .option('--staged', 'only what is staged')
    .option('--replace-staged', 'also files of which another version is staged, which is lost')
    .action(commit);
  command('push <id>', 'push its branch').action(push);
  command('pr <id>', 'push its branch, and open a pull request with gh')
    .option('--title <title>', 'default: taken from the commits')
    .option('--body <body>', 'its description')
    .option('--base <branch>', "default: the repository's default branch")
    .option('--draft', 'open it as a draft')
    .action(pullRequest);
}

async function open(key: string) {
  const host = await connect();
  return { host, session: (await host.session(key)).id };
}

async function commit(key: string, named: string[], { message, staged, replaceStaged, json }: CommitOptions) {
  if (staged && named.length) throw new Misuse('Give either paths or --staged.');
  const { host, session } = await open(key);
  const all = async () => (await host.call('repository', { session })).files.map(({ path }) => path);
  const paths = staged ? undefined : named.length ? named : await all();
  const made = await host.call('commit', { session, message, paths, replaceStaged }).catch((error: unknown) => {
    if (!(error instanceof Problem) || error.code !== 'staged') throw error;
    throw new Problem(`${error.message} --staged does that, and --replace-staged takes what is on disk.`);
  });
  print({ json }, made, () => `Committed ${made.commit}.`);
}

async function push(key: string, format: Format) {
  const { host, session } = await open(key);
  const pushed = await host.call('push', { session });
  print(format, pushed, () => `Pushed ${pushed.branch} to ${pushed.remote}.`);
}

async function pullRequest(key: string, { json, ...options }: RequestOptions) {
  const { host, session } = await open(key);
  const request = await host.call('pullRequest', { session, ...options });
  print({ json }, request, () => request.url);
}
