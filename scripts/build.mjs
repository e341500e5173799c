// Bundles everything into dist/. It does nothing when dist/ is already built from the same sources.
// With `--debug` the bundles stay readable and carry source maps.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import { buildPhone } from './build-phone.mjs';
import { buildWebviews } from './build-webviews.mjs';

process.chdir(path.join(import.meta.dirname, '..'));

const debug = process.argv.includes('--debug');

const filesIn = (folder) =>
  fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .flatMap((entry) => (entry.isFile() ? [path.join(entry.parentPath, entry.name)] : []));

function sourceHash() {
  const hash = createHash('sha256').update(String(debug));
  const files = [...['src', 'webview', 'media', 'scripts'].flatMap(filesIn), 'package.json', 'package-lock.json'];
  for (const file of files.sort()) hash.update(file).update(fs.readFileSync(file));
  return hash.digest('hex').slice(0, 12);
}

/** node-pty loads its binaries by path, so it stays beside the bundles, with its prebuilds for all platforms. */
function copyNodePty() {
  // The folder `conpty` serves only the option `useConptyDll`. Baton uses the ConPTY of Windows itself.
  const filter = (file) => !/\.(pdb|map|test\.js)$|[\\/]conpty$/.test(file);
  for (const part of ['lib', 'prebuilds', 'package.json', 'LICENSE']) {
    fs.cpSync(`node_modules/node-pty/${part}`, `dist/node-pty/${part}`, { recursive: true, filter });
  }
}

/** The JSON schema that an editor checks the host's config.json against. */
async function buildConfigSchema() {
  const contents = `import { toJsonSchema } from '@valibot/to-json-schema';
    import { ConfigSchema } from './src/system/config';
    export default toJsonSchema(ConfigSchema, { typeMode: 'input' });`;
  const options = { stdin: { contents, resolveDir: '.' }, bundle: true, platform: 'node', format: 'esm', write: false };
  const [{ text }] = (await build(options)).outputFiles;
  const { default: schema } = await import(`data:text/javascript,${encodeURIComponent(text)}`);
  fs.writeFileSync('dist/config.schema.json', JSON.stringify(schema, null, 2));
}

/** For an `import *`, esbuild would copy the editor's whole API, in each file. They share the original instead. */
const oneVscode = {
  name: 'one-vscode',
  setup(bundler) {
    bundler.onLoad({ filter: /src[\\/]editor[\\/].*\.ts$/ }, ({ path }) => ({
      contents: fs
        .readFileSync(path, 'utf8')
        .replace(/^import \* as vscode from 'vscode'/m, "const vscode = require('vscode')"),
      loader: 'ts',
    }));
    bundler.onResolve({ filter: /^vscode$/, namespace: 'file' }, ({ path }) => ({ path, namespace: 'once' }));
    bundler.onLoad({ filter: /./, namespace: 'once' }, () => ({ contents: "module.exports = require('vscode');" }));
  },
};

const LIBRARIES = {
  'node-pty': './node-pty/lib/index.js',
  '@agentclientprotocol/sdk': './acp-sdk.js',
  '@modelcontextprotocol/server': './mcp-sdk.js',
  '@nats-io/nats-core': './nats.js',
  '@nats-io/nkeys/lib/codec.js': './nats.js',
};
const WS_ADDONS = ['bufferutil', 'utf-8-validate'];

/** Only a link to another machine needs these. In the extension's bundle, each activation would compile them. */
const LINK_LIBRARIES = { ws: './ws.js', tweetnacl: './nacl.js', '@noble/ciphers/chacha.js': './chacha.js' };

const NODE_ENTRIES = {
  uninstall: 'src/editor/uninstall.ts',
  cli: 'src/cli/main.ts',
  host: 'src/host/load.ts',
  'host-bundle': 'src/host/main.ts',
};

const id = sourceHash();
if (!fs.existsSync('dist/build.json') || JSON.parse(fs.readFileSync('dist/build.json', 'utf8')).id !== id) {
  const stamp = JSON.stringify({ version: JSON.parse(fs.readFileSync('package.json')).version, id, time: Date.now() });
  // The host runs from a copy of dist/, so its maps name the sources by their whole path.
  const maps = debug && { sourcemap: 'inline', sourceRoot: path.resolve('dist') + path.sep };
  const common = { bundle: true, minify: !debug, logLevel: 'warning', define: { BATON_BUILD: stamp } };
  fs.rmSync('dist', { recursive: true, force: true });
  const forNode = { ...common, platform: 'node', target: 'node20' };
  /** `apart` names the libraries that are in files of their own. */
  const program = (entryPoints, apart) =>
    build({
      ...forNode,
      ...maps,
      entryPoints,
      plugins: [oneVscode],
      outdir: 'dist',
      mainFields: ['module', 'main'],
      alias: apart,
      external: ['vscode', ...Object.values(apart), ...WS_ADDONS],
    });
  const library = (file, contents, options) =>
    build({
      ...forNode,
      stdin: { contents, resolveDir: '.' },
      outfile: `dist/${file}`,
      external: WS_ADDONS,
      ...options,
    });
  await Promise.all([
    program(NODE_ENTRIES, LIBRARIES),
    program({ extension: 'src/editor/extension.ts' }, { ...LIBRARIES, ...LINK_LIBRARIES }),
    ...Object.entries(LINK_LIBRARIES).map(([name, file]) => library(file, `module.exports = require('${name}');`)),
    // The SDK and its zod are large, and so are read only once an ACP agent starts.
    library('acp-sdk.js', "export { client, ndJsonStream, RequestError } from '@agentclientprotocol/sdk';"),
    // The same goes for MCP. Its build for browsers has a validator that is a tenth the size.
    library(
      'mcp-sdk.js',
      "export { createMcpHandler, fromJsonSchema, McpServer } from '@modelcontextprotocol/server';",
      { conditions: ['browser'] },
    ),
    // And for the relay's client.
    library('nats.js', "export * from '@nats-io/nats-core'; export { Codec } from '@nats-io/nkeys/lib/codec';"),
    buildPhone(common),
    buildWebviews(common),
  ]);
  copyNodePty();
  await buildConfigSchema();
  fs.writeFileSync('dist/package.json', '{ "type": "commonjs" }\n');
  fs.writeFileSync('dist/build.json', stamp);
}
