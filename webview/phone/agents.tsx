import type { Diagnosis } from '../../src/protocol/commands';
import type { Agent } from '../../src/protocol/overview';
import { Failure, withCode } from '../ui/action';
import { Icon } from '../ui/icon';
import { ConnectionBanner } from '../ui/states';
import { useSurface } from '../ui/surface';
import { shelves } from './agent-state';
import { Button } from './controls';
import { useRead } from './read';
import { push, route } from './route';
import { Sheet } from './sheet';
import { SetUp, SwitchOn } from './agent-tasks';
import { Bar, Unanswered } from './view';

interface Checked {
  agent: Agent;
  diagnosis?: Diagnosis;
  /** Its executable is there, and has not been run yet. */
  checking: boolean;
}

/** The words for an agent's state, and the class of its dot. */
function stateOf({ agent, diagnosis, checking }: Checked): [string, string] {
  if (!agent.enabled) return ['Off', 'exited'];
  if (diagnosis?.status === 'missing_binary') return ['Not installed', 'exited'];
  if (diagnosis?.status === 'launch_error') return ['Does not start', 'failed'];
  if (checking || !diagnosis) return ['Not checked yet', ''];
  return diagnosis.signedIn === false ? ['Not signed in', 'needs-you'] : ['Ready', 'ready'];
}

export function Agents() {
  const overview = useSurface().client.overview.value;
  // Finding the executables is quick, and running each of them is not.
  const found = useRead('doctor', { quick: true });
  const tried = useRead('doctor', found.value && {});
  const diagnoses = (tried.value ?? found.value)?.agents;
  const checked = (agent: Agent): Checked => ({
    agent,
    diagnosis: diagnoses?.find(({ id }) => id === agent.id),
    checking: !tried.value,
  });
  const open = route.value.sheet === 'agent' && overview?.agents.find(({ id }) => id === route.value.agent);
  const busy = !tried.value && !tried.error && !found.error;
  return (
    <div class="view">
      <Bar title="Agents" subtitle={overview?.machine}>
        <Button
          kind="quiet"
          label={busy ? 'Checking' : 'Check again'}
          disabled={busy}
          onClick={found.error ? found.retry : tried.retry}
        >
          <Icon name={busy ? 'spinner' : 'restart'} />
        </Button>
      </Bar>
      <ConnectionBanner />
      <main class="home">
        <Failure error={tried.error} />
        {overview && diagnoses ? (
          shelves(overview.agents, diagnoses).map(({ label, members }) => (
            <section key={label} aria-label={label}>
              <h2 class="caption">{label}</h2>
              <div class="list">
                {members.map((agent) => (
                  <AgentRow key={agent.id} {...checked(agent)} />
                ))}
              </div>
            </section>
          ))
        ) : (
          <Unanswered read={found} title="Looking for agents…" />
        )}
      </main>
      {open && diagnoses && <Details {...checked(open)} />}
    </div>
  );
}

function AgentRow(checked: Checked) {
  const { agent, diagnosis } = checked;
  const [words, dot] = stateOf(checked);
  return (
    <button type="button" class="row" onClick={() => push({ view: 'agents', sheet: 'agent', agent: agent.id })}>
      <span class={`dot ${dot}`} />
      <span class="row-text">
        <b class="line">{agent.label}</b>{' '}
        <small class="line">
          {dot === 'exited' ? agent.description : [words, diagnosis?.version].filter(Boolean).join(' · ')}
        </small>
      </span>
      <Icon name="forward" />
    </button>
  );
}

function Details(checked: Checked) {
  const { agent, diagnosis } = checked;
  const status = diagnosis?.status;
  const facts = { Status: stateOf(checked)[0], Version: diagnosis?.version, Path: diagnosis?.path };
  return (
    <Sheet title={agent.label}>
      <dl class="list facts">
        {Object.entries(facts).map(
          ([name, value]) =>
            value && (
              <div key={name} class="row">
                <dt>{name}</dt>
                <dd>{value}</dd>
              </div>
            ),
        )}
      </dl>
      {agent.enabled && status === 'launch_error' && <Failure error={diagnosis?.error} />}
      {!agent.enabled ? (
        <SwitchOn agent={agent} />
      ) : status === 'ready' ? (
        <SetUp agent={agent} task="signIn" kind={diagnosis?.signedIn === false ? 'primary' : 'secondary'} />
      ) : (
        <SetUp agent={agent} task="install" />
      )}
      {agent.enabled && status === 'missing_binary' && <small class="sought">{withCode(diagnosis?.error ?? '')}</small>}
      {diagnosis?.summary && (
        <div class="stack agent-task">
          <small>{agent.label} says:</small>
          <code>{diagnosis.summary}</code>
        </div>
      )}
    </Sheet>
  );
}
