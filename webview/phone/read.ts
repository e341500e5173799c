import { useEffect, useState } from 'preact/hooks';
import type { Args, Command, Result } from '../../src/protocol/commands';
import { messageOf } from '../../src/protocol/errors';
import { useSurface } from '../ui/surface';

export interface Read<Value> {
  value?: Value;
  error?: string;
  retry(): void;
}

/** The host's answer to a read, once it has come. It asks again when the link is back. Without `args` it waits. */
export function useRead<C extends Command>(command: C, args: Args<C> | undefined): Read<Result<C>> {
  const { client } = useSurface();
  const [answer, setAnswer] = useState<{ key?: string; value?: Result<C>; error?: string }>({});
  const [attempt, setAttempt] = useState(0);
  const key = JSON.stringify(args);
  const online = client.link.value.state === 'online';
  const known = answer.key === key ? answer : {};
  useEffect(() => {
    if (!args || !online || known.value) return;
    let wanted = true;
    client.call(command, args).then(
      (value) => wanted && setAnswer({ key, value }),
      (error) => wanted && setAnswer({ key, error: messageOf(error) }),
    );
    return () => void (wanted = false);
  }, [key, online, attempt]);
  const retry = () => {
    setAnswer({});
    setAttempt(attempt + 1);
  };
  return { value: known.value, error: known.error, retry };
}
