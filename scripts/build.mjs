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

/** esbuild would copy the editor's whole API for each file that imports it. Through one module, it does so once. */
const oneVscode = {
  name: 'one-vscode',
  setup(bundler) {
    bundler.onResolve({ filter: /^vscode$/, namespace: 'file' }, ({ path }) => ({ path, namespace: 'once' }));
    bundler.onLoad({ filter: /./, namespace: 'once' }, () => ({ contents: "export * from 'vscode';" }));
  },
};

const NODE_ENTRIES = {
  extension: 'src/editor/extension.ts',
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
  await Promise.all([
    build({
      ...common,
      ...maps,
      entryPoints: NODE_ENTRIES,
      plugins: [oneVscode],
      outdir: 'dist',
      platform: 'node',
      target: 'node20',
      mainFields: ['module', 'main'],
      alias: {
        'node-pty': './node-pty/lib/index.js',
        '@agentclientprotocol/sdk': './acp-sdk.js',
        '@modelcontextprotocol/server': './mcp-sdk.js',
        '@nats-io/nats-core': './nats.js',
        '@nats-io/nkeys/lib/codec.js': './nats.js',
      },
      external: [
        'vscode',
        './node-pty/lib/index.js',
        './acp-sdk.js',
        './mcp-sdk.js',
        './nats.js',
        'bufferutil',
        'utf-8-validate',
      ],
    }),
    // The SDK and its zod are large, and so are read only once an ACP agent starts.
    build({
      ...common,
      stdin: {
        contents: "export { client, ndJsonStream, RequestError } from '@agentclientprotocol/sdk';",
        resolveDir: '.',
      },
      outfile: 'dist/acp-sdk.js',
      platform: 'node',
      target: 'node20',
    }),
    // The same goes for MCP. Its build for browsers has a validator that is a tenth the size.
    build({
      ...common,
      stdin: {
        contents: "export { createMcpHandler, fromJsonSchema, McpServer } from '@modelcontextprotocol/server';",
        resolveDir: '.',
      },
      outfile: 'dist/mcp-sdk.js',
      platform: 'node',
      target: 'node20',
      conditions: ['browser'],
    }),
    // And for the relay's client.
    build({
      ...common,
      stdin: {
        contents: "export * from '@nats-io/nats-core'; export { Codec } from '@nats-io/nkeys/lib/codec';",
        resolveDir: '.',
      },
      outfile: 'dist/nats.js',
      platform: 'node',
      target: 'node20',
    }),
    buildPhone(common),
    buildWebviews(common),
  ]);
  copyNodePty();
  await buildConfigSchema();
  fs.writeFileSync('dist/package.json', '{ "type": "commonjs" }\n');
  fs.writeFileSync('dist/build.json', stamp);
}
