import { build } from 'esbuild';

/** Bundles the editor's webviews into dist/webview. */
export async function buildWebviews(common) {
  await build({
    ...common,
    entryPoints: ['webview/editor/chat.tsx', 'webview/editor/pairing.tsx'],
    outdir: 'dist/webview',
    // What the oldest supported VS Code has, on the desktop or in a browser.
    target: ['chrome132', 'firefox128', 'safari17'],
  });
}
