import { plain } from '../../protocol/text';
import type { Adapter } from '../adapter';

/** The user's shell. A prompt is typed as a line, and an interrupt is Ctrl-C. */
export const shell: Adapter = {
  async start(launch) {
    const program = launch.spawn(launch.args, launch.env);
    return {
      program,
      state: { started: true, turn: null, requests: [] },
      ready: async () => {},
      async send({ text }) {
        program.write(`${plain(text).replace(/\n$/, '').replaceAll('\n', '\r')}\r`);
        return 'delivered';
      },
      interrupt: () => program.write('\x03'),
      answer: async () => false,
    };
  },
};
