import type { Composing } from '../composer';
import { ModeBadge } from '../states';
import { AddMenu, Later } from './add';
import { Completion } from './completion';
import { Details, Todos } from './details';
import { Panel, Sign, Tap } from './parts';
import { Tray } from './tray';

const QUICK_REPLIES = ['Yes', 'No', 'Go on', 'Run the tests'];

const PANELS = {
  add: { label: 'Add to the message', Body: AddMenu },
  later: { label: 'Send later', Body: Later },
  details: { label: 'Settings and usage', Body: Details },
  todos: { label: 'To-do list', Body: Todos },
};

/** All that stands above the text box. */
export function Helpers(composing: Composing) {
  const { panel } = composing;
  const open = panel.value && PANELS[panel.value];
  return (
    <>
      <Chips {...composing} />
      {open ? (
        <Panel key={open.label} label={open.label} onClose={() => (panel.value = undefined)}>
          <open.Body {...composing} />
        </Panel>
      ) : (
        <Completion {...composing} />
      )}
      <Tray {...composing} />
    </>
  );
}

function Chips({ session, timeline, draft, panel, send }: Composing) {
  if (!timeline) return <div class="chips" />;
  const { settings, usage, todos, remote, items, queue } = timeline;
  const toggle = (name: 'details' | 'todos') => ({
    expanded: panel.value === name,
    onClick: () => (panel.value = panel.value === name ? undefined : name),
  });
  const model = settings.find(({ id }) => id === 'model');
  const summary = [
    model?.choices.find(({ value }) => value === model.value)?.label ?? model?.value,
    usage.contextLeft !== undefined && `${Math.round(usage.contextLeft)}% left`,
  ].filter(Boolean);
  const hasDetails = settings.length > 0 || Object.keys(usage).length > 0 || session.can.handover;
  const done = todos.filter(({ state }) => state === 'done').length;
  const answered = session.status === 'idle' && items.at(-1)?.kind === 'assistant' && !queue.length;
  const reply = (text: string) => {
    draft.text.value = text;
    send();
  };
  return (
    <div class="chips">
      <ModeBadge session={session} />
      {hasDetails && (
        <Tap class="chip" label={PANELS.details.label} {...toggle('details')}>
          <Sign name="sliders" />
          {summary.join(' · ') || 'Settings'}
        </Tap>
      )}
      {todos.length > 0 && (
        <Tap class="chip" label={`To-do list, ${done} of ${todos.length} done`} {...toggle('todos')}>
          <Sign name="list" />
          {done}/{todos.length}
        </Tap>
      )}
      {remote &&
        (remote.url?.startsWith('https://') ? (
          <a class="chip" href={remote.url} target="_blank" rel="noopener noreferrer">
            <Sign name="link" />
            Remote control
          </a>
        ) : (
          <span class="chip">No remote-control link came</span>
        ))}
      {answered &&
        !draft.text.value &&
        !draft.files.value.length &&
        QUICK_REPLIES.map((text) => (
          <Tap class="chip reply" onClick={() => reply(text)}>
            {text}
          </Tap>
        ))}
    </div>
  );
}
