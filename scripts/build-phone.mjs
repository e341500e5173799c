import fs from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import zlib from 'node:zlib';
import { build } from 'esbuild';

const SOURCE = 'webview/phone';
const OUT = 'dist/phone';

/** Brotli's best takes seconds on the terminal emulator, and pays only for what the first screen needs. */
async function write(name, contents, { best = true } = {}) {
  const file = path.join(OUT, name);
  const params = { [zlib.constants.BROTLI_PARAM_QUALITY]: best ? 11 : 9 };
  await fs.mkdir(path.dirname(file), { recursive: true });
  await fs.writeFile(file, contents);
  if (name.endsWith('.png')) return;
  await fs.writeFile(`${file}.br`, await promisify(zlib.brotliCompress)(contents, { params }));
  await fs.writeFile(`${file}.gz`, await promisify(zlib.gzip)(contents, { level: 9 }));
}

/** Bundles the phone app into dist/phone. Its first screen takes two requests: the page with all styles, and a script. */
export async function buildPhone(common) {
  const { outputFiles } = await build({
    ...common,
    entryPoints: [`${SOURCE}/main.tsx`],
    outdir: OUT,
    entryNames: 'assets/[name]-[hash]',
    chunkNames: 'assets/[name]-[hash]',
    format: 'esm',
    splitting: true,
    target: ['es2022', 'safari16.4'],
    charset: 'utf8',
    legalComments: 'eof',
    // tweetnacl asks for it only where there is no Web Crypto.
    external: ['crypto'],
    write: false,
  });
  const outputs = outputFiles.map((file) => ({ name: `assets/${path.basename(file.path)}`, text: file.text }));
  const main = (extension) => outputs.find(({ name }) => name.startsWith('assets/main-') && name.endsWith(extension));
  const page = (await fs.readFile(`${SOURCE}/index.html`, 'utf8'))
    .replace(/\n\s*/g, ' ')
    .replace('{{main.js}}', `/${main('.js').name}`)
    .replace('</head>', () => `<style>${main('.css').text}</style></head>`);
  const scripts = outputs.filter(({ name }) => name.endsWith('.js'));
  const copies = await fs.readdir(`${SOURCE}/public`);
  await Promise.all([
    write('index.html', page),
    ...scripts.map((script) => write(script.name, script.text, { best: script === main('.js') })),
    ...copies.map(async (name) => write(name, await fs.readFile(`${SOURCE}/public/${name}`))),
  ]);
}
