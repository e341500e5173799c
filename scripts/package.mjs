// Builds Baton and packs the VSIX into the project's root.
import fs from 'node:fs';
import { createVSIX } from '@vscode/vsce';
import './build.mjs';

const { name, version } = JSON.parse(fs.readFileSync('package.json', 'utf8'));
await createVSIX({
  packagePath: `${name}-${version}.vsix`,
  // Everything is bundled.
  dependencies: false,
  allowMissingRepository: true,
  rewriteRelativeLinks: false,
});
