// dist/host.js. It runs the host's bundle from V8's compiled form of it, which the first start leaves beside it.
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';

/** By then the code for a first session or page has been compiled too. */
const KEEP_AFTER = 3000;

const filename = join(__dirname, 'host-bundle.js');
const cache = join(__dirname, `host-${process.arch}-${process.versions.v8}.cache`);

function kept(): Buffer | undefined {
  try {
    return readFileSync(cache);
  } catch {
    return undefined;
  }
}

function keep(script: Script): void {
  try {
    // V8 checks the version and the flags, but would take a file that was cut short by a power failure.
    writeFileSync(`${cache}.tmp`, script.createCachedData(), { mode: 0o600, flush: true });
    renameSync(`${cache}.tmp`, cache);
  } catch {
    // The next start compiles the code again.
  }
}

const source = `(function (module, require, __dirname) {${readFileSync(filename, 'utf8')}\n})`;
const script = new Script(source, { filename, cachedData: kept() });
// An editor window has other flags than the background host, whose copy it must not replace.
if (script.cachedDataRejected !== false && require.main === module) setTimeout(keep, KEEP_AFTER, script).unref();
script.runInThisContext()(module, require, __dirname);
