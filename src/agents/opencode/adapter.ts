import { stripVTControlCharacters } from 'node:util';
import { plain } from '../../protocol/text';
import { runProgram } from '../../runtime/run';
import type { Adapter } from '../adapter';
import { askOffer, settingsOf } from './choices';
import { OpenCodeHistory } from './history';
import { adopt, start } from './launch';
import { startServer } from './server';
import { listConversations } from './store';

export const opencode: Adapter = {
  start,
  adopt,
  history: (conversation, setup) => new OpenCodeHistory(conversation, setup),
  list: listConversations,
  async settings({ executable: file, env }, cwd) {
    const { spawnServer } = await import('../../runtime/server');
    // Looking at the choices runs none of the project's plugins.
    const { server, api } = await startServer(
      (args, env) => spawnServer({ file, args, cwd, env }),
      ['--pure'],
      env,
      cwd,
    );
    try {
      return settingsOf(await askOffer(api), {});
    } finally {
      await server.stop();
      server.screen.dispose();
    }
  },
  async diagnose({ executable, env }) {
    const { stdout, failure } = await runProgram(executable, ['auth', 'list'], { env });
    const summary = plain(stripVTControlCharacters(stdout || (failure?.split('\n', 1)[0] ?? '')));
    // With none it may still work: some models are free, and a key can be in its config.
    const signedIn = /\b[1-9]\d* (credential|environment variable)/.test(summary) || undefined;
    return {
      summary:
        summary
          .replace(/^[┌│└●] */gm, '')
          .replace(/\n+/g, '\n')
          .trim() || undefined,
      signedIn,
    };
  },
};
