import { existsSync, watch, type FSWatcher } from 'node:fs';
import { basename, dirname } from 'node:path';

/**
 * Calls `changed` when a file or folder, or anything directly in that folder, changes. The path need not exist:
 * then its nearest ancestor is watched until it does. Returns the way to stop.
 */
export function watchPath(path: string, changed: () => void, failed: (error: unknown) => void): () => void {
  let watcher: FSWatcher | undefined;
  const arm = (): void => {
    watcher?.close();
    let [watched, missing] = [path, ''];
    while (!existsSync(watched) && dirname(watched) !== watched) [watched, missing] = [dirname(watched), watched];
    try {
      watcher = watch(watched, { persistent: false }, (event, name) => {
        if (missing && name && name !== basename(missing) && name !== basename(watched)) return;
        if (event === 'rename') arm();
        changed();
      }).on('error', failed);
    } catch (error) {
      return existsSync(watched) ? failed(error) : arm();
    }
    if (missing && existsSync(missing)) arm();
  };
  arm();
  return () => watcher?.close();
}
