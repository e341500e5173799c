import { useEffect, useState } from 'preact/hooks';
import type { Args, Command, Result } from '../../../src/protocol/commands';
import { messageOf } from '../../../src/protocol/errors';
import type { Session } from '../../../src/protocol/overview';
import { useSurface } from '../../ui/surface';

/** A read of the working tree. It is made again as the session's status changes, and the last answer shows meanwhile. */
export function useFresh<C extends Command>(command: C, args: Args<C>, { status, turn }: Session) {
  const { client } = useSurface();
  const [answer, setAnswer] = useState<{ key?: string; value?: Result<C>; error?: string }>({});
  const [attempt, setAttempt] = useState(0);
  const key = JSON.stringify(args);
  const online = client.link.value.state === 'online';
  useEffect(() => {
    if (!online) return undefined;
    let wanted = true;
    client.call(command, args).then(
      (value) => wanted && setAnswer({ key, value }),
      (error) => wanted && error.code !== 'offline' && setAnswer({ key, error: messageOf(error) }),
    );
    return () => void (wanted = false);
  }, [key, online, attempt, status, turn]);
  return {
    ...(answer.key === key && answer),
    retry: () => setAttempt((before) => before + 1),
    /** Shows at once what the host is being told. */
    patch: (change: (value: Result<C>) => Result<C>) =>
      setAnswer((now) => ({ ...now, value: now.value && change(now.value) })),
  };
}
