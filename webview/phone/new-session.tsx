import { useState } from 'preact/hooks';
import type { Overview } from '../../src/protocol/overview';
import { Failure, useAction } from '../ui/action';
import { Choice } from '../ui/questions';
import { Empty } from '../ui/states';
import { useSurface } from '../ui/surface';
import { Button, Sheet } from './controls';
import { replace, route } from './route';

export function NewSession({ overview: { projects, agents } }: { overview: Overview }) {
  const { client } = useSurface();
  const { run, busy, error } = useAction();
  const [chosen, choose] = useState<{ cwd?: string; agent?: string }>({});
  const { cwd = projects[0]?.path, agent = agents[0]?.id } = chosen;
  const online = client.link.value.state === 'online';

  if (!cwd || !agent) {
    const text = 'Open a folder in VS Code and start a session there, or use “baton run” in it. It then shows here.';
    return (
      <Sheet title="New session">
        <Empty icon="baton" title="No projects yet" text={text} />
      </Sheet>
    );
  }
  const start = async () => {
    const { id } = await client.post('start', { agent, cwd });
    if (route.peek().sheet === 'new') replace({ session: id });
  };
  return (
    <Sheet title="New session">
      <div class="sheet-body">
        <fieldset class="question">
          <legend class="caption">Project</legend>
          {projects.map(({ path, name }) => (
            <Choice
              key={path}
              group="project"
              label={name}
              description={path}
              checked={path === cwd}
              onChange={() => choose({ agent, cwd: path })}
            />
          ))}
        </fieldset>
        <fieldset class="question">
          <legend class="caption">Agent</legend>
          {agents.map(({ id, label, description }) => (
            <Choice
              key={id}
              group="agent"
              label={label}
              description={description}
              checked={id === agent}
              onChange={() => choose({ cwd, agent: id })}
            />
          ))}
        </fieldset>
      </div>
      <Failure error={online ? error : 'Your computer is offline. A session can start once it is back.'} />
      <Button kind="primary" disabled={busy || !online} onClick={() => run(start)}>
        {busy ? 'Starting…' : 'Start'}
      </Button>
    </Sheet>
  );
}
