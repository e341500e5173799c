import fs from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import zlib from 'node:zlib';
import { build } from 'esbuild';

const SOURCE = 'webview/phone';
const OUT = 'dist/phone';

const OPTIONS = {
  outdir: OUT,
  entryNames: '[name]-[hash]',
  format: 'esm',
  target: ['es2022', 'safari16.4'],
  charset: 'utf8',
  // tweetnacl asks for it only where there is no Web Crypto.
  external: ['crypto'],
  write: false,
};

/** Writes a file with the compressed siblings that the bridge serves. */
async function write(name, contents, quality = zlib.constants.BROTLI_MAX_QUALITY) {
  const file = path.join(OUT, name);
  const params = { [zlib.constants.BROTLI_PARAM_QUALITY]: quality };
  await fs.mkdir(path.dirname(file), { recursive: true });
  await fs.writeFile(file, contents);
  if (name.endsWith('.png')) return;
  await fs.writeFile(`${file}.br`, await promisify(zlib.brotliCompress)(contents, { params }));
  await fs.writeFile(`${file}.gz`, await promisify(zlib.gzip)(contents, { level: 9 }));
}

/** Writes one self-contained script. Returns its address, and the styles that it imports. */
async function bundle(entry, options, quality) {
  const { outputFiles } = await build({ ...OPTIONS, ...options, entryPoints: [entry] });
  const [script, styles] = ['.js', '.css'].map((type) => outputFiles.find((file) => file.path.endsWith(type)));
  const address = `/assets/${path.basename(script.path)}`;
  await write(address, script.contents, quality);
  return { address, styles: styles?.text };
}

/**
 * Makes each `import()` a script of its own, which therefore must import nothing that holds state. esbuild's own
 * splitting would move its helpers to a shared chunk, and so add a round trip before the first screen.
 */
const onDemand = (common) => ({
  name: 'on-demand',
  setup(bundler) {
    bundler.onResolve({ filter: /^\./ }, async ({ kind, path: name, resolveDir }) => {
      if (kind !== 'dynamic-import') return undefined;
      // Brotli's best is slow, and pays only on the way to the first screen.
      const { address } = await bundle(path.join(resolveDir, name), common, 9);
      return { path: address, external: true };
    });
  },
});

/** Bundles the phone app into dist/phone. Its first screen takes two requests: the page with all styles, and a script. */
export async function buildPhone(common) {
  const { address, styles } = await bundle(`${SOURCE}/main.tsx`, { ...common, plugins: [onDemand(common)] });
  const icon = await fs.readFile(`${SOURCE}/public/icon.svg`, 'utf8');
  const page = (await fs.readFile(`${SOURCE}/index.html`, 'utf8'))
    .replace(/\n\s*/g, ' ')
    .replace('{{main.js}}', address)
    .replace('{{icon.svg}}', `data:image/svg+xml,${icon.trim().replaceAll('"', "'").replaceAll('#', '%23')}`)
    .replace('</head>', () => `<style>${styles}</style></head>`);
  await write('index.html', page);
  for (const name of await fs.readdir(`${SOURCE}/public`)) {
    await write(name, await fs.readFile(`${SOURCE}/public/${name}`));
  }
}
