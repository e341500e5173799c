import { RUNTIMES, type Runtime, type Setting } from '../protocol/overview';

const LABELS: Record<Runtime, string> = { auto: 'tmux if installed', tmux: 'tmux', pty: 'Direct PTY' };

/** The runtime, to offer among an agent's own settings. With no value, the host's config decides. */
export const RUNTIME: Setting = {
  id: 'runtime',
  label: 'Runtime',
  value: null,
  choices: RUNTIMES.map((value) => ({ value, label: LABELS[value] })),
};

export const asRuntime = (value: string | undefined): Runtime | undefined => RUNTIMES.find((each) => each === value);
