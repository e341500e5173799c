import { TestRunner } from 'vitest';
import { obstacleTo } from './needs';

const nameOf = (test) => test.fullName.replace(/^test\/(.*?)\.test\.ts/, '$1');
const testsIn = (task) => (task.tasks ? task.tasks.flatMap(testsIn) : [task]);

/** Skips what `needs.ts` rules out. A hook could not: a file's set-up would have run, and failed, before it. */
export default class Runner extends TestRunner {
  async onBeforeRunSuite(suite) {
    await super.onBeforeRunSuite(suite);
    if (!testsIn(suite).every((test) => obstacleTo(nameOf(test)))) return;
    Object.assign(TestRunner.getSuiteHooks(suite) ?? {}, { beforeAll: [], afterAll: [] });
  }

  async onBeforeRunTask(test) {
    await super.onBeforeRunTask(test);
    const note = obstacleTo(nameOf(test));
    if (note) Object.assign(test, { mode: 'skip', result: { state: 'skip', note } });
  }
}
