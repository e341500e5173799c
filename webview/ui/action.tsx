import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { messageOf } from '../../src/protocol/errors';
import { Icon } from './icon';

/** Runs a command for a control, and keeps whether it is under way and why it last failed. */
export function useAction() {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  const run = (action: () => Promise<unknown>): void => {
    setState({ busy: true });
    action().then(
      () => setState({ busy: false }),
      (error) => setState({ busy: false, error: messageOf(error) }),
    );
  };
  return { ...state, run };
}

/** A message of the host's, with the commands that it puts in backticks set as code. */
export function withCode(message: string): ComponentChildren {
  return message.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? <code class="command">{part}</code> : part));
}

export function Failure({ error }: { error: ComponentChildren }) {
  if (!error) return null;
  return (
    <p class="note failure" role="alert">
      <Icon name="alert" />
      <span>{typeof error === 'string' ? withCode(error) : error}</span>
    </p>
  );
}
