import { cpSync, existsSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { git } from '../git';
import { compare, type Change } from './compare';
import { joined, lookIn, split } from './names';
import { digest, runIn, type Store } from './store';
import { stage } from './take';

const USUAL = ['main', 'master', 'trunk', 'develop'];

/** Of the usual trunks, the one that the branch left last. With none, what is not committed is all there is. */
async function baseOf(root: string, preferred?: string): Promise<{ base: string; commit?: string }> {
  const refs = [...USUAL, ...(preferred ? [preferred] : [])].map((name) => `refs/heads/${name}`);
  const remote = [...USUAL, 'HEAD'].map((name) => `refs/remotes/*/${name}`);
  const format = '--format=%(HEAD)%(if)%(symref)%(then)%(symref:short)%(else)%(refname:short)%(end)';
  const listed = await git(root, ['for-each-ref', format, ...refs, ...remote]);
  const names: string[] = listed.match(/(?<=^ ).+/gm) ?? [];
  // A trunk is compared with its own remote only.
  const trunk = /^\*(.+)/m.exec(listed)?.[1];
  const rivals = names.filter((name) => !trunk || name.endsWith(`/${trunk}`));
  const ahead = async (name: string) => Number(await git(root, ['rev-list', '--count', `${name}..HEAD`, '--']));
  const counts = await Promise.all(rivals.map(ahead)).catch((): number[] => []);
  const base = preferred && names.includes(preferred) ? preferred : rivals[counts.indexOf(Math.min(...counts))];
  const commit = base && (await git(root, ['merge-base', base, 'HEAD']).catch(() => ''));
  if (commit) return { base, commit };
  return { base: 'HEAD', commit: await git(root, ['rev-parse', '--verify', 'HEAD']).catch(() => undefined) };
}

/** The working tree as a commit would hold it, filters applied, against the branch's base. Writes only to the store. */
export async function againstBase(store: Store, preferred?: string): Promise<{ base: string; changes: Change[] }> {
  const { root, format } = store.place;
  const [{ base, commit }, own] = await Promise.all([
    baseOf(root, preferred),
    git(root, ['rev-parse', '--git-path', 'index']).then((path) => resolve(root, path)),
  ]);
  const index = join(store.folder, 'draft');
  const objects = join(store.folder, 'objects');
  const run = runIn(root, { ...store.borrow, GIT_INDEX_FILE: index, GIT_OBJECT_DIRECTORY: objects });
  const tree = await store.alone(async () => {
    await store.create();
    for (const path of [index, `${index}.lock`]) rmSync(path, { force: true });
    // An index's own time tells git which files may have changed unseen.
    if (existsSync(own)) cpSync(own, index, { preserveTimestamps: true });
    const names = split(await run(['ls-files', '-z', '--modified', '--others', '--exclude-standard']));
    const look = lookIn(root);
    const modules = names.filter((name) => !name.endsWith('/') && look(`${name}/.git`));
    if (modules.length) await run(['update-index', '-z', '--stdin'], joined(modules));
    return stage(store, run, new Set(names.filter((name) => !name.endsWith('/') && !modules.includes(name))));
  });
  return { base, changes: await compare(run, commit ?? digest('tree 0\0', format), tree, '-M', '--numstat') };
}
