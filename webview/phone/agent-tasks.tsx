import type { Args } from '../../src/protocol/commands';
import { randomId } from '../../src/protocol/ids';
import type { Agent } from '../../src/protocol/overview';
import { Failure, useAction, withCode } from '../ui/action';
import { useSurface, type ButtonProps } from '../ui/surface';
import { Button } from './controls';
import { replace, route } from './route';
import { startingSize } from './terminal-size';

interface SetUpProps extends Pick<ButtonProps, 'kind'> {
  agent: Agent;
  task: Args<'setUp'>['task'];
}

/** Shows the maker's own command, and runs it in a terminal session. */
export function SetUp({ agent, task, kind = 'primary' }: SetUpProps) {
  const { client } = useSurface();
  const { run, busy, error } = useAction();
  if (!agent[task]) return null;
  const start = async () => {
    const from = route.peek();
    const { id } = await client.call('setUp', { id: randomId(), agent: agent.id, task, size: startingSize() });
    if (route.peek() === from) replace({ session: id, tab: 'terminal' });
  };
  return (
    <div class="stack agent-task">
      <small>{task === 'install' ? 'Installing' : 'Signing in'} runs this in a terminal on your computer:</small>
      <code>{agent[task]}</code>
      <Failure error={error} />
      <Button kind={kind} disabled={busy} onClick={() => run(start)}>
        {task === 'install' ? 'Install' : 'Sign in'}
      </Button>
    </div>
  );
}

/** Only the desk may change the host's settings. */
export function SwitchOn({ agent }: { agent: Agent }) {
  return (
    <div class="stack agent-task">
      <p>{agent.label} is off. Switch it on at your computer, in Baton’s Agents view in VS Code, or with:</p>
      <code>baton config agents.{agent.id}.enabled true</code>
      {agent.notice && <small>{withCode(agent.notice)}</small>}
    </div>
  );
}
