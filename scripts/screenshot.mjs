// Makes docs/images/baton.png from the running product.
import { install } from './setup.mjs';
import { runWithRig } from './with-rig.mjs';

install();
install('test/agents');
await import('./build.mjs');
const { findVSCode } = await import('./find-vscode.mjs');
await runWithRig('test/editor/picture.ts', [], await findVSCode());
