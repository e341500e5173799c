import { chmodSync, cpSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { BUILD } from '../protocol/build';
import { messageOf, Problem } from '../protocol/errors';
import { batchPath } from '../system/batch-path';
import { makePrivateFolder, readText, renameOver, tidyAway, writeAtomic } from '../system/files';
import type { Paths } from '../system/paths';

/** Folder names sort by the build's time. */
const APP = /^(\d+)-\w+$/;
const PREBUILD = `${process.platform}-${process.arch}`;

const apps = (paths: Paths) =>
  readdirSync(paths.app)
    .filter((name) => APP.test(name))
    .sort();

/**
 * Copies the code to where an update of the extension cannot delete it, and points the launcher at it.
 * Returns the newest copy's folder, so an older client never starts an older host.
 */
export function installApp(paths: Paths, dist: string): string {
  const own = join(paths.app, `${BUILD.time}-${BUILD.id}`);
  try {
    makePrivateFolder(paths.app);
    if (!existsSync(own)) copy(dist, own);
    const folder = join(paths.app, apps(paths).at(-1) ?? '');
    const launcher = launcherText(paths, join(folder, 'cli.js'));
    if (readText(paths.launcher) !== launcher) writeAtomic(paths.launcher, launcher, 0o700);
    return folder;
  } catch (error) {
    if (error instanceof Problem) throw error;
    const next = "Check the disk's space and permissions, or set BATON_HOME to another folder.";
    throw new Problem(`Could not set up ${paths.home}: ${messageOf(error)}. ${next}`, 'storage');
  }
}

/** Deletes the copies that are older than the running host. */
export function pruneApps(paths: Paths): void {
  for (const name of existsSync(paths.app) ? apps(paths) : []) {
    if (Number.parseInt(name) < BUILD.time) tidyAway(join(paths.app, name));
  }
}

function copy(dist: string, target: string): void {
  const draft = `${target}.${process.pid}`;
  const filter = (file: string) => !/prebuilds[\\/][\w-]+$/.test(file) || file.endsWith(PREBUILD);
  try {
    cpSync(dist, draft, { recursive: true, filter });
    // A VSIX that was packed on Windows loses this run bit.
    if (process.platform === 'darwin') chmodSync(join(draft, 'node-pty', 'prebuilds', PREBUILD, 'spawn-helper'), 0o755);
    renameOver(draft, target);
  } catch (error) {
    tidyAway(draft);
    // Another window may have made the same copy meanwhile.
    if (!existsSync(target)) throw error;
  }
}

function launcherText({ home }: Paths, cli: string): string {
  if (process.platform === 'win32') {
    const [homeText, node, script] = [home, process.execPath, cli].map((text) => batchPath(text));
    const defaultHome = `if not defined BATON_HOME set "BATON_HOME=${homeText}"`;
    return ['@echo off', 'setlocal', defaultHome, 'set ELECTRON_RUN_AS_NODE=1', `"${node}" "${script}" %*`, ''].join(
      '\r\n',
    );
  }
  const quote = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;
  return [
    '#!/bin/sh',
    `[ -n "$BATON_HOME" ] || export BATON_HOME=${quote(home)}`,
    `ELECTRON_RUN_AS_NODE=1 exec ${quote(process.execPath)} ${quote(cli)} "$@"`,
    '',
  ].join('\n');
}
