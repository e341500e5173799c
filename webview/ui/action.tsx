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

export function Failure({ error }: { error: ComponentChildren }) {
  if (!error) return null;
  return (
    <p class="note failure" role="alert">
      <Icon name="alert" />
      <span>{error}</span>
    </p>
  );
}
