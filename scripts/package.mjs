// Installs what is missing, builds Baton and packs the VSIX into the project's root.
import fs from 'node:fs';
import { install } from './setup.mjs';

install();
// The build also makes the project's root the working folder.
await import('./build.mjs');
const { createVSIX } = await import('@vscode/vsce');

const { name, version, repository } = JSON.parse(fs.readFileSync('package.json', 'utf8'));

// An extension's page takes pictures and links only from the web. vsce points them at the repository, and without one
// they would show as broken.
const readme = fs.readFileSync('README.md', 'utf8');
const unlinked = readme.replace(/(!?)\[([^\]]*)\]\((?!https?:|#)[^)]*\)/g, (_, picture, text) => (picture ? '' : text));
const readmePath = 'dist/readme.md';
fs.writeFileSync(readmePath, repository ? readme : unlinked);

await createVSIX({
  packagePath: `${name}-${version}.vsix`,
  readmePath,
  // Everything is bundled.
  dependencies: false,
  allowMissingRepository: true,
});
