import { useState } from 'preact/hooks';
import type { Setting } from '../../../src/protocol/overview';
import type { Usage } from '../../../src/protocol/timeline';
import { Failure, useAction } from '../action';
import type { Composing } from '../composer';
import { Field } from '../field';
import { Icon } from '../icon';
import { useSurface } from '../surface';
import { clockTime } from '../time';
import { Sign, Tap } from './parts';

/** No value starts with a dash. */
const OTHER = '-other';

export function Details({ session, timeline, panel }: Composing) {
  const { client, openTerminal } = useSurface();
  const { run, busy, error } = useAction();
  const { id, launch, can } = session;
  const disabled = busy || client.link.value.state !== 'online';
  const handOver = async () => {
    await client.call('handOver', { session: id, launch, to: 'terminal' });
    panel.value = undefined;
    openTerminal(id);
  };
  return (
    <>
      {timeline?.settings.map((setting) => (
        <Choice
          key={setting.id}
          setting={setting}
          disabled={disabled}
          onChoose={(value) => run(() => client.call('configure', { session: id, setting: setting.id, value }))}
        />
      ))}
      <Failure error={error} />
      {timeline && <Spent usage={timeline.usage} />}
      {can.handover && (
        <Tap class="entry-line" disabled={disabled} onClick={() => run(handOver)}>
          <Icon name="terminal" />
          Open in terminal
        </Tap>
      )}
    </>
  );
}

interface ChoiceProps {
  setting: Setting;
  disabled?: boolean;
  onChoose(value: string): void;
}

/** Shows the value that the agent has, so a choice that it refuses springs back. */
function Choice({ setting: { label, value, choices, open }, disabled, onChoose }: ChoiceProps) {
  const { Button } = useSurface();
  const [other, setOther] = useState<string>();
  const choose = (chosen = '') => {
    setOther(chosen === OTHER ? '' : undefined);
    if (chosen && chosen !== OTHER) onChoose(chosen);
  };
  return (
    <>
      <label class="entry-line">
        <span>{label}</span>
        <select
          aria-label={label}
          value={other === undefined ? (value ?? '') : OTHER}
          disabled={disabled}
          onChange={({ currentTarget }) => choose(currentTarget.value)}
        >
          {!choices.some((choice) => choice.value === value) && (
            <option value={value ?? ''}>{value ?? 'Default'}</option>
          )}
          {choices.map((choice) => (
            <option value={choice.value}>{choice.label}</option>
          ))}
          {open && <option value={OTHER}>Other…</option>}
        </select>
      </label>
      {other !== undefined && (
        <div class="entry-line">
          <Field
            verbatim
            label={`Other ${label.toLowerCase()}`}
            value={other}
            onInput={setOther}
            onSubmit={() => choose(other.trim())}
          />
          <Button disabled={!other.trim()} onClick={() => choose(other.trim())}>
            Set
          </Button>
        </div>
      )}
    </>
  );
}

const compact = (count: number) => count.toLocaleString('en', { notation: 'compact', maximumFractionDigits: 1 });

function Spent({ usage: { inputTokens, outputTokens, contextLeft, cost, limits = [] } }: { usage: Usage }) {
  const tokens = [
    inputTokens !== undefined && `${compact(inputTokens)} in`,
    outputTokens !== undefined && `${compact(outputTokens)} out`,
  ].filter(Boolean);
  return (
    <dl class="usage">
      {contextLeft !== undefined && (
        <Figure name="Context" text={`${Math.round(contextLeft)}% left`} used={100 - contextLeft} />
      )}
      {limits.map(({ label, usedPercent, resetsAt }) => (
        <Figure
          name={label}
          text={`${Math.round(usedPercent)}% used${resetsAt ? ` · resets ${clockTime(resetsAt)}` : ''}`}
          used={usedPercent}
        />
      ))}
      {tokens.length > 0 && <Figure name="Tokens" text={tokens.join(' · ')} />}
      {cost !== undefined && <Figure name="Cost" text={cost > 0 && cost < 0.01 ? '< $0.01' : `$${cost.toFixed(2)}`} />}
    </dl>
  );
}

function Figure({ name, text, used }: { name: string; text: string; used?: number }) {
  return (
    <div>
      <dt>{name}</dt>
      <dd>{text}</dd>
      {used !== undefined && (
        <dd class="gauge">
          <progress class={used >= 90 ? 'high' : undefined} max={100} value={used} aria-label={`${name} used`} />
        </dd>
      )}
    </div>
  );
}

const TODO_WORDS = { pending: 'To do', active: 'In progress', done: 'Done' };

export function Todos({ timeline }: Composing) {
  return (
    <ul class="todos">
      {timeline?.todos.map(({ text, state }) => (
        <li class={state}>
          <span role="img" aria-label={TODO_WORDS[state]}>
            {state === 'pending' ? <Sign name="pending" /> : <Icon name={state === 'done' ? 'check' : 'right'} />}
          </span>
          {text}
        </li>
      ))}
    </ul>
  );
}
