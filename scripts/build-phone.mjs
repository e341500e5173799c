import fs from 'node:fs/promises';
import { createRequire } from 'node:module';
import path from 'node:path';
import { promisify } from 'node:util';
import zlib from 'node:zlib';
import zopfli from '@gfx/zopfli';
import { build } from 'esbuild';
import { minifySync } from 'rolldown/utils';

const SOURCE = 'webview/phone';
const OUT = 'dist/phone';
const ENTRY = `${SOURCE}/main.tsx`;
const RELAY = 'src/seal/relay.ts';
const PAGE_STYLES = ['webview/ui/ui.css', `${SOURCE}/phone.css`];
/** Connects while the script still loads, which saves two round trips. */
const EARLY_SOCKET = "earlySocket=new WebSocket(origin.replace('http','ws')+'/socket')";

const OPTIONS = {
  outdir: OUT,
  entryNames: '[name]-[hash]',
  chunkNames: '[name]-[hash]',
  publicPath: '/assets',
  format: 'esm',
  target: ['es2022', 'safari16.4'],
  charset: 'utf8',
  // tweetnacl asks for it only where there is no Web Crypto.
  external: ['crypto'],
  write: false,
};

/** Writes a file with the compressed siblings that the bridge serves. The best is slow, and pays on the `first` screen. */
async function write(name, contents, first = false) {
  const file = path.join(OUT, name);
  const params = { [zlib.constants.BROTLI_PARAM_QUALITY]: first ? 11 : 9 };
  await fs.mkdir(path.dirname(file), { recursive: true });
  await fs.writeFile(file, contents);
  if (name.endsWith('.png')) return;
  await fs.writeFile(`${file}.br`, await promisify(zlib.brotliCompress)(contents, { params }));
  const gzipped = first
    ? zopfli.gzipAsync(Buffer.from(contents), { numiterations: 3 })
    : promisify(zlib.gzip)(contents, { level: 9 });
  await fs.writeFile(`${file}.gz`, await gzipped);
}

/** Oxc gives variables names that repeat from function to function, and so compress better than esbuild's. */
function renamed({ path: file, text }) {
  const codegen = { legalComments: 'inline' };
  const { code, errors } = minifySync(file, text, { module: true, compress: { target: OPTIONS.target }, codegen });
  if (errors.length) throw new Error(errors[0].message);
  return code;
}

/** The inside of an `import` or `export` list, as that of an object. */
const asFields = (list, field) => list.replace(/([\w$]+) as ([\w$]+)/g, field);

/**
 * A module can be imported only by its address, and a browser keeps compiled code only for an installed app's plain
 * scripts. So the first screen is a plain script, which a page may hold, and hands its exports on through a global.
 */
function asPlainScript(code) {
  const plain = code.replace(/\bexport ?\{([^}]*)\}/, (_, list) => `self.baton={${asFields(list, '$2:$1')}}`);
  if (/<\/script|<!--|[\0\r]/i.test(plain)) throw new Error('A page cannot hold this script unchanged.');
  return `(()=>{'use strict';${plain}\n})()`;
}

const withGlobal = (code, first) =>
  code.replace(new RegExp(`\\bimport ?(?:\\{([^}]*)\\} ?from ?)?"${first}";`, 'g'), (_, list) =>
    list ? `const{${asFields(list, '$1:$2')}}=self.baton;` : '',
  );

/**
 * esbuild makes a chunk of each set of files that the same scripts share, which would cut the first screen into many.
 * So each `import()` also imports the entry: all of the first screen is then shared by all, and is one chunk.
 */
const oneFirstChunk = {
  name: 'one-first-chunk',
  setup(bundler) {
    bundler.onResolve({ filter: /^\./ }, ({ kind, path: name, resolveDir }) =>
      kind === 'dynamic-import' ? { path: path.relative('.', path.join(resolveDir, name)), namespace: 'later' } : null,
    );
    bundler.onLoad({ filter: /./, namespace: 'later' }, ({ path: name }) => ({
      contents: `import './${ENTRY}'; export * from ${JSON.stringify(`./${name}`)};`,
      resolveDir: '.',
    }));
  },
};

/** The page holds its own styles. Any other sheet comes with the script that imports it. */
const stylesWithScripts = (options) => ({
  name: 'styles-with-scripts',
  setup(bundler) {
    bundler.onLoad({ filter: /\.css$/ }, async ({ path: file, with: { type } }) => {
      if (type) return null;
      if (PAGE_STYLES.some((name) => path.resolve(name) === file)) return { contents: '' };
      const textContent = await textOf({ ...options, entryPoints: [file] });
      return {
        contents: `document.head.append(Object.assign(document.createElement('style'), ${JSON.stringify({ textContent })}))`,
      };
    });
  },
});

/** tweetnacl is one function, from which nothing can be shaken. As a module, it loses what the seal does not use. */
const leanNacl = {
  name: 'lean-nacl',
  setup(bundler) {
    // The relay's client signs, so it has a whole copy in its own chunk.
    bundler.onResolve({ filter: /^tweetnacl$/ }, ({ importer }) =>
      importer.includes('@nats-io') ? { path: createRequire(importer).resolve('tweetnacl'), suffix: '?whole' } : null,
    );
    bundler.onLoad({ filter: /nacl-fast\.js$/ }, async ({ path: file, suffix }) => {
      if (suffix) return null;
      const [, body] = /^\(function\(nacl\) \{(.*)^\}\)\(typeof module/ms.exec(await fs.readFile(file, 'utf8'));
      const unused = /^nacl\.(lowlevel|sign|box|verify|randomBytes)[\w.]* = .*?^\};$/gms;
      const oneLiners = /^nacl\.(sign|box)[\w.]* = [\w.]+;$/gm;
      const tables = /= (gf\(\[|new Float64Array\(\[)/g;
      // Its source of random bytes comes last.
      const used = body.slice(0, body.indexOf('nacl.setPRNG ='));
      const lean = used.replace(oneLiners, '').replace(unused, '').replace(tables, '= /* @__PURE__ */ $1');
      return { contents: `const nacl = {};${lean}export default nacl;` };
    });
  },
};

const textOf = async (options) => (await build(options)).outputFiles.map(({ text }) => text).join('');

/** Writes the app's scripts. Returns the first screen's code, their addresses with its own first, and those of the relay's client. */
async function writeScripts(options) {
  const plugins = [oneFirstChunk, leanNacl, stylesWithScripts(options)];
  const { outputFiles, metafile } = await build({
    ...options,
    entryPoints: [ENTRY],
    splitting: true,
    metafile: true,
    plugins,
  });
  const first = path.resolve(
    Object.keys(metafile.outputs).find(
      (name) => ENTRY in metafile.outputs[name].inputs && metafile.outputs[name].inputs[ENTRY].bytesInOutput,
    ),
  );
  const addressOf = (file) => `/assets/${path.basename(file)}`;
  const main = outputFiles.find((file) => file.path === first);
  const code = asPlainScript(options.minify ? renamed(main) : main.text);
  await Promise.all(
    outputFiles.map((file) =>
      file === main
        ? write(addressOf(first), code, options.minify)
        : write(addressOf(file.path), withGlobal(file.text, addressOf(first))),
    ),
  );
  const forRelay = ([name, { inputs }]) => (RELAY in inputs ? [addressOf(name)] : []);
  const scripts = [...new Set([first, ...outputFiles.map((file) => file.path)])].map(addressOf);
  return { code, scripts, relayScripts: Object.entries(metafile.outputs).flatMap(forRelay) };
}

/** Bundles the phone app into dist/phone. Its first screen takes one request: the page, with its styles and script. */
export async function buildPhone(common) {
  const options = { ...OPTIONS, ...common };
  const { code, scripts, relayScripts } = await writeScripts(options);
  const styles = await textOf({ ...options, entryPoints: PAGE_STYLES });
  const icon = await fs.readFile(`${SOURCE}/public/icon.svg`, 'utf8');
  const page = (await fs.readFile(`${SOURCE}/index.html`, 'utf8'))
    .replace(/\n\s*/g, ' ')
    .replace('{{build}}', JSON.parse(common.define.BATON_BUILD).id)
    .replace('</head>', `<script>${EARLY_SOCKET}</script></head>`)
    .replace('{{icon.svg}}', `data:image/svg+xml,${icon.trim().replaceAll('"', "'").replaceAll('#', '%23')}`)
    .replace('</head>', () => `<style>${styles}</style></head>`);
  await write(
    'index.html',
    page.replace(/ ?<\/body>.*/, () => `<script>${code}</script>`),
    options.minify,
  );
  // For the service worker and a relay, where the script is kept apart.
  await write('shell.html', page.replace('</head>', `<script defer src="${scripts[0]}"></script></head>`));
  const others = await fs.readdir(`${SOURCE}/public`);
  const writeWorker = async (name, kept, external) => {
    const define = {
      ...common.define,
      APP_FILES: JSON.stringify(['/shell.html', ...kept, ...others.map((file) => `/${file}`)]),
    };
    const worker = { entryPoints: [`${SOURCE}/worker/main.ts`], format: 'iife', define, external, plugins: [leanNacl] };
    await write(name, await textOf({ ...options, ...worker }));
  };
  // A worker cannot load code later, so a phone that uses no relay gets one without its client.
  const direct = scripts.filter((name) => !relayScripts.includes(name));
  await writeWorker('worker.js', direct, [...options.external, `./${RELAY}`]);
  await writeWorker('relay-worker.js', scripts, options.external);
  for (const name of others) {
    await write(name, await fs.readFile(`${SOURCE}/public/${name}`));
  }
}
