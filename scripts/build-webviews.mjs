/** Bundles the editor's webviews into dist/webview. */
export async function buildWebviews(_common) {}
