import { createHash } from 'node:crypto';
import { existsSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { Problem } from '../../protocol/errors';
import type { Env } from '../../system/environment';
import { entriesOf, makePrivateFolder, writeAtomic } from '../../system/files';
import { inTurn } from '../../system/in-turn';
import { ask, attempt, git, outputOf, type GitOptions } from '../git';
import { split } from './names';

/** These outrank the project's own attributes, so no filter runs and every byte stays as it is. */
const RAW = '* -text -filter -ident !eol !working-tree-encoding !diff\n';

const BATCH = 16 * 1024 ** 2;

/** Where a working tree and its repository are. */
export interface Place {
  root: string;
  objects: string;
  /** `sha1` or `sha256`. */
  format: string;
}

export type Run = (args: string[], input?: GitOptions['input']) => Promise<Buffer>;

export const digest = (text: string, format = 'sha1'): string => createHash(format).update(text).digest('hex');
export const idOf = (output: Buffer): string => output.toString().trim();

export async function repositoryOf(cwd: string): Promise<Place> {
  const find = (...args: string[]) => git(cwd, ['rev-parse', ...args]);
  const [root, more] = await Promise.all([
    find('--show-toplevel'),
    find('--show-object-format', '--git-path', 'objects'),
  ]);
  const [format = '', objects = ''] = more.split(/\n(.*)/s);
  if (resolve(root) !== cwd && (await ask(cwd, ['check-ignore', '.']))) {
    const cause = `The repository ${root} ignores this folder, so Baton cannot show or undo changes.`;
    throw new Problem(`${cause} Run \`git init\` in it.`, 'no-git');
  }
  return { root: resolve(root), objects: realpathSync(resolve(cwd, objects)), format };
}

/** Runs git for its bytes, and without the hooks that a repository's own config could name. */
export const runIn =
  (cwd: string, env?: Env): Run =>
  async (args, input) => {
    const quiet = ['-c', 'core.hooksPath=/dev/null', '-c', 'core.splitIndex=false'];
    return outputOf(await attempt('git', cwd, [...quiet, ...args], { env, input }));
  };

/**
 * A private repository for the snapshots of one of the user's, with an index for each working tree. It has its own
 * copy of all that a snapshot holds, so nothing that happens to the user's repository can harm one.
 */
export class Store {
  readonly folder: string;
  readonly index: string;
  /** Lets git read the user's objects too. What is written with it may depend on those. */
  readonly borrow: Env;

  constructor(
    readonly home: string,
    readonly place: Place,
  ) {
    this.folder = join(home, 'snapshots', digest(place.format + place.objects).slice(0, 16));
    this.index = join(this.folder, `index-${digest(place.root).slice(0, 16)}`);
    this.borrow = { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(place.objects) };
  }

  /** Git on the store, in English and with none of the user's settings. It needs no working tree unless `env` names one. */
  git(env: Env = {}): Run {
    const own = { GIT_DIR: this.folder, GIT_INDEX_FILE: this.index };
    const unset = { GIT_CONFIG_GLOBAL: join(this.folder, 'none'), GIT_CONFIG_NOSYSTEM: '1', LC_ALL: 'C' };
    return runIn(env['GIT_WORK_TREE'] ?? this.home, { ...own, ...unset, ...env });
  }

  /** Whatever writes takes turns. */
  alone<T>(work: () => Promise<T>): Promise<T> {
    return inTurn(this.folder, work);
  }

  async create(): Promise<void> {
    const attributes = join(this.folder, 'info', 'attributes');
    if (existsSync(attributes)) return;
    makePrivateFolder(this.folder);
    await this.git()(['init', '--quiet', '--bare', '--template=', `--object-format=${this.place.format}`]);
    await this.write(Buffer.alloc(0));
    writeAtomic(attributes, RAW);
  }

  /** Copies the user's objects for these files as one pack, which is many times faster and smaller than a file each. */
  async seed(names: string[]): Promise<void> {
    const packs = join(this.folder, 'objects', 'pack');
    if (entriesOf(packs, '.idx').length) return;
    const wanted = new Set(names);
    const ids = split(await runIn(this.place.root)(['ls-files', '-z', '--stage'])).flatMap((line) => {
      const [, id, name = ''] = /^1[02]0\d+ (\w+) \d\t(.*)/s.exec(line) ?? [];
      return wanted.has(name) ? `${id}\n` : [];
    });
    const pack = ['pack-objects', '--quiet', '--window=0', join(packs, 'pack')];
    // A partial clone may lack some, and the snapshot then writes them all.
    if (ids.length) await this.git(this.borrow)(pack, ids.join('')).catch(() => {});
  }

  async write(content: Buffer): Promise<string> {
    return idOf(await this.git()(['hash-object', '-w', '--stdin'], content));
  }

  /** The content of each of these. */
  async read(ids: string[]): Promise<Buffer[]> {
    const output = await this.git(this.borrow)(['cat-file', '--batch'], ids.map((id) => `${id}\n`).join(''));
    let at = 0;
    return ids.map(() => {
      const start = output.indexOf('\n', at) + 1;
      const size = sizeIn(output.toString('latin1', at, start));
      at = start + size + 1;
      return output.subarray(start, start + size);
    });
  }

  /** The same, one by one, with only a batch in memory. */
  async *readEach(ids: string[]): AsyncGenerator<Buffer, undefined> {
    let [from, bytes] = [0, 0];
    for (const [index, size] of (ids.length ? await this.sizes(ids) : []).entries()) {
      if ((bytes += size) < BATCH && index < ids.length - 1) continue;
      yield* await this.read(ids.slice(from, index + 1));
      [from, bytes] = [index + 1, 0];
    }
  }

  async sizes(ids: string[]): Promise<number[]> {
    const output = await this.git(this.borrow)(['cat-file', '--batch-check'], `${ids.join('\n')}\n`);
    return idOf(output).split('\n').map(sizeIn);
  }

  /** Deletes what no session needs, or the whole store. What is under an hour old may still be on someone's screen. */
  sweep(needed: () => { store: Store; trees: string[] }[]): Promise<void> {
    return this.alone(async () => {
      const users = needed().filter(({ store }) => store.folder === this.folder);
      if (!users.length || !existsSync(join(this.folder, 'HEAD')))
        return rm(this.folder, { recursive: true, force: true });
      const trees = new Set(users.flatMap((user) => user.trees));
      for (const name of readdirSync(this.folder).filter((each) => each.startsWith('index-'))) {
        const store = users.find((user) => user.store.index === join(this.folder, name))?.store;
        if (store) trees.add(idOf(await store.git()(['write-tree'])));
        else rmSync(join(this.folder, name));
      }
      writeAtomic(join(this.folder, 'packed-refs'), [...trees].map((id) => `${id} refs/kept/${id}\n`).join(''));
      await this.git()(['prune', '--expire=1.hour.ago']);
    });
  }
}

function sizeIn(header: string): number {
  const size = / blob (\d+)/.exec(header)?.[1];
  if (!size) throw new Problem('That version of the file is no longer kept. Open the list of changes again.');
  return Number(size);
}
