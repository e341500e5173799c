import { existsSync, watch, type FSWatcher } from 'node:fs';
import { basename, dirname } from 'node:path';

const POLL = 250;

/** Calls `changed` after each change to a file, which need not exist yet, nor its folder. Returns the way to stop. */
export function watchFile(path: string, changed: () => void): () => void {
  let own: FSWatcher | undefined;
  // macOS tells a folder's watch of a write only once the file is closed, and some agents keep theirs open.
  const watchItself = () => {
    own?.close();
    try {
      if (process.platform === 'darwin') own = watch(path, () => changed()).on('error', () => {});
    } catch {
      // The folder's watch tells when it is there.
    }
  };
  const stop = watchFolder(dirname(path), (name) => (!name || name === basename(path)) && (watchItself(), changed()));
  watchItself();
  return () => (stop(), own?.close());
}

/** The same for all files in a folder. `changed` gets the file's name where that is known. */
export function watchFolder(folder: string, changed: (name?: string | null) => void): () => void {
  let stop = () => {};
  const start = () => {
    stop();
    if (!existsSync(folder) && dirname(folder) !== folder) {
      stop = watchFile(folder, () => existsSync(folder) && (start(), changed()));
      return void (existsSync(folder) && start());
    }
    const poll = () => {
      const timer = setInterval(changed, POLL);
      stop = () => clearInterval(timer);
    };
    let watcher: FSWatcher;
    try {
      watcher = watch(folder, (_, name) => {
        // The folder itself was removed, and its watch went with it.
        if (name === basename(folder) || !existsSync(folder)) return (start(), changed());
        changed(name);
      });
    } catch {
      // An editor can use up the system's file watches.
      return poll();
    }
    watcher.on('error', poll);
    stop = () => watcher.close();
  };
  start();
  return () => stop();
}
