import { plain } from '../../protocol/text';
import type { Program } from '../../runtime/pty';
import type { Adapter, Driver } from '../adapter';

const driverOf = (program: Program): Driver => ({
  program,
  state: { started: true, turn: null, requests: [] },
  ready: async () => {},
  async send({ text }) {
    program.write(`${plain(text).replace(/\n$/, '').replaceAll('\n', '\r')}\r`);
    return 'delivered';
  },
  interrupt: () => program.write('\x03'),
  answer: async () => false,
});

/** The user's shell, or any terminal program. A prompt is typed as a line, and an interrupt is Ctrl-C. */
export const shell: Adapter = {
  start: async (launch) => driverOf(launch.spawn(launch.args, launch.env)),
  adopt: async (_, { program }) => program && driverOf(program),
};
