// Installs what is missing, builds Baton and packs the VSIX into the project's root.
import fs from 'node:fs';
import { install } from './setup.mjs';

install();
// The build also makes the project's root the working folder.
await import('./build.mjs');
const { createVSIX } = await import('@vscode/vsce');

const { name, version } = JSON.parse(fs.readFileSync('package.json', 'utf8'));
await createVSIX({
  packagePath: `${name}-${version}.vsix`,
  // Everything is bundled.
  dependencies: false,
  allowMissingRepository: true,
  rewriteRelativeLinks: false,
});
