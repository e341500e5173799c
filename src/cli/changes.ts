import { relative, resolve } from 'node:path';
import { Option, type Command } from 'commander';
import { SCOPES, type ChangedFile, type FileNote, type Hunk, type Scope, type Undone } from '../protocol/changes';
import { Problem } from '../protocol/errors';
import { randomId } from '../protocol/ids';
import { ago, reveal } from '../protocol/text';
import { isWithin } from '../system/within';
import { agrees } from './agrees';
import { connect } from './connection';
import { note, print, say, table, type Format } from './output';

type Choice = Format & { step?: string };

export function addChanges(program: Command): void {
  const scope = new Option('--scope <scope>', 'what to compare').choices(SCOPES).default('session');
  program
    .command('changes <id>')
    .description('list the files that it changed')
    .addOption(scope)
    .addOption(new Option('--step <step>', 'one turn or undo').conflicts('scope'))
    .addOption(new Option('--steps', 'list its turns and undos').conflicts(['scope', 'step', 'patch']))
    .option('-p, --patch', 'with the changed lines')
    .option('--json', 'print JSON')
    .action(changes);
  program
    .command('undo <id> [file]')
    .description('take back its last turn, or one file of that')
    .option('--step <step>', 'another turn, or an undo; `baton changes <id> --steps` lists them')
    .option('-y, --yes', 'also where someone else may have changed a file during the turn')
    .option('--json', 'print JSON')
    .action(undo);
}

const nameOf = (path: string) => reveal(path).replace(/[\n\t]/g, (char) => JSON.stringify(char).slice(1, -1));
const noted = (files: FileNote[]) => files.map(({ path, reason }) => `\n  ${nameOf(path)}: ${reason}`).join('');

function lineOf({ status, path, oldPath, kind, added, removed, mode }: ChangedFile): string {
  const facts = [kind === 'text' ? `+${added} -${removed}` : kind, ...(mode ? [`${mode.before} → ${mode.after}`] : [])];
  return `${status.padEnd(8)}  ${oldPath ? `${nameOf(oldPath)} → ` : ''}${nameOf(path)}  (${facts.join(', ')})`;
}

function hunkText({ oldStart, newStart, lines }: Hunk): string {
  const shown = lines.map((line) => (line === '\\' ? '\\ No newline at end of file' : reveal(line.replace(/\r$/, ''))));
  const range = (start: number, side: RegExp) => {
    const { length } = lines.filter((line) => side.test(line));
    return `${length ? start : start - 1},${length}`;
  };
  return [`@@ -${range(oldStart, /^[ -]/)} +${range(newStart, /^[ +]/)} @@`, ...shown].join('\n');
}

async function changes(key: string, options: Choice & { scope: Scope; steps?: boolean; patch?: boolean }) {
  const host = await connect();
  const { id: session } = await host.session(key);
  const { step } = options;
  const list = await host.call('changes', { session, step, scope: step || options.steps ? 'turn' : options.scope });
  if (list.unavailable) throw new Problem(list.unavailable);
  if (options.steps) {
    const rows = list.steps.map((each) => [
      each.id,
      ago(each.at),
      `${each.files}`,
      each.undone ? 'yes' : '',
      each.title,
    ]);
    return print(options, list.steps, () =>
      rows.length ? table([['STEP', 'WHEN', 'FILES', 'UNDONE', 'TITLE'], ...rows]) : 'No turn has changed a file yet.',
    );
  }
  const files: (ChangedFile & { hunks?: Hunk[] })[] = list.files;
  for (const file of options.patch ? files.filter(({ kind }) => kind === 'text' || kind === 'link') : []) {
    const { hunks, omitted } = await host.call('changeHunks', { session, before: file.before, after: file.after });
    file.hunks = hunks;
    if (omitted) note(`The lines of ${nameOf(file.path)} are left out: it is ${omitted}.`);
  }
  const lines = files.flatMap((file) => [lineOf(file), ...(file.hunks?.map(hunkText) ?? [])]);
  print(options, files, () => lines.join('\n') || `No changes${list.base ? ` against ${list.base}` : ''}.`);
  if (list.more) note(`${list.more} more files changed.`);
  if (options.scope === 'unseen' && list.snapshot) await host.call('markSeen', { session, snapshot: list.snapshot });
}

async function undo(key: string, file: string | undefined, options: Choice & { yes?: boolean }) {
  const host = await connect();
  const { id: session } = await host.session(key);
  const { root } = file === undefined ? { root: '' } : await host.call('changes', { session, scope: 'turn' });
  // In the project a path counts from here, as it does for git, and elsewhere from the top.
  const within = file && isWithin(root, process.cwd()) ? process.cwd() : root;
  const path = file && relative(root, resolve(within, file)).replaceAll(process.platform === 'win32' ? '\\' : '/', '/');
  const args = { id: randomId(), session, path, step: options.step, confirmed: options.yes };
  let result: Undone = await host.call('undo', args);
  if (result.outcome === 'confirm' && process.stdin.isTTY && !options.json) {
    say(result.message + noted(result.files));
    if (!(await agrees('Undo all the same?'))) throw new Problem('Nothing was undone.');
    result = await host.call('undo', { ...args, step: result.step, confirmed: true });
  }
  if (options.json) print(options, result, String);
  const { outcome, message, files } = result;
  if (outcome !== 'done') {
    throw new Problem(message + noted(files) + (outcome === 'confirm' ? '\nAdd --yes to go ahead.' : ''));
  }
  if (options.json) return;
  say(message + (files.length ? `\nLeft as they are:${noted(files)}` : ''));
  if (result.restored.length) say(`\`baton undo ${session} --step ${args.id}\` reverses this.`);
}
