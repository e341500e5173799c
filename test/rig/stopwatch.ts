// Times Baton's activation from the extension host's own marks. The figure in "Show Running Extensions" will not do:
// it includes the loading of every other extension that starts on the same event.
import fs from 'node:fs';
import path from 'node:path';

const BATON = 'baton.baton-agents';

const SOURCE = `
exports.activate = () => {
  const marks = MonacoPerformanceMarks.getMarks();
  const at = (name) => marks.find((mark) => mark.name === 'code/extHost/' + name + '/${BATON}').startTime;
  const took = (step) => at('did' + step) - at('will' + step);
  require('fs').appendFileSync(__dirname + '/times', took('LoadExtensionCode') + took('ActivateExtension') + '\\n');
};`;

/** Adds an extension that runs after Baton. Returns what reads the milliseconds that each activation so far took. */
export function installStopwatch(extensions: string) {
  const folder = path.join(extensions, 'test.stopwatch-1.0.0');
  const manifest = {
    name: 'stopwatch',
    publisher: 'test',
    version: '1.0.0',
    engines: { vscode: '^1.99.0' },
    main: 'main.js',
    activationEvents: ['onStartupFinished'],
    extensionDependencies: [BATON],
  };
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(`${folder}/package.json`, JSON.stringify(manifest));
  fs.writeFileSync(`${folder}/main.js`, SOURCE);
  fs.writeFileSync(`${folder}/times`, '');
  return () => fs.readFileSync(`${folder}/times`, 'utf8').split('\n').filter(Boolean).map(Number);
}
