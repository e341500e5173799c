import { useEffect, useState } from 'preact/hooks';
import type { Args, Command, Result } from '../../src/protocol/commands';
import { messageOf } from '../../src/protocol/errors';
import type { Session } from '../../src/protocol/overview';
import { useSurface } from '../ui/surface';

export interface Read<Value> {
  value?: Value;
  error?: string;
  retry(): void;
}

/**
 * The host's answer to a read, once it has come. It asks again when the link is back. Without `args` it waits.
 * A read of the working tree of `session` is made again as its status changes, and the last answer shows meanwhile.
 */
export function useRead<C extends Command>(command: C, args: Args<C> | undefined, session?: Session) {
  const { client } = useSurface();
  const [answer, setAnswer] = useState<{ key?: string; value?: Result<C>; error?: string }>({});
  const [attempt, setAttempt] = useState(0);
  const key = JSON.stringify(args);
  const online = client.link.value.state === 'online';
  const { value, error } = answer.key === key ? answer : {};
  useEffect(() => {
    if (!args || !online || (value && !session)) return undefined;
    let wanted = true;
    client.call(command, args).then(
      (next) => wanted && setAnswer({ key, value: next }),
      (failure) => wanted && !(session && failure.code === 'offline') && setAnswer({ key, error: messageOf(failure) }),
    );
    return () => void (wanted = false);
  }, [key, online, attempt, session?.status, session?.turn]);
  return {
    value,
    error,
    retry() {
      if (!session) setAnswer({});
      setAttempt((before) => before + 1);
    },
    /** Shows at once what the host is being told. */
    patch: (change: (now: Result<C>) => Result<C>) =>
      setAnswer((now) => ({ ...now, value: now.value && change(now.value) })),
  };
}
