import { useState } from 'preact/hooks';
import { asRuntime, RUNTIME } from '../../src/client/runtime';
import { PLACES } from '../../src/client/unmerged';
import { randomId } from '../../src/protocol/ids';
import type { Overview } from '../../src/protocol/overview';
import { Failure, useAction } from '../ui/action';
import { Field } from '../ui/field';
import { Icon } from '../ui/icon';
import { Empty } from '../ui/states';
import { useSurface } from '../ui/surface';
import { shelfOf, shelves } from './agent-state';
import { Button } from './controls';
import { Folders } from './folders';
import { Entry, labelOf, OTHER, Picker, SettingRow } from './launch-options';
import { useRead } from './read';
import { replace, route } from './route';
import { Sheet } from './sheet';
import { startingSize } from './terminal-size';
import { SetUp, SwitchOn } from './agent-tasks';

/** No session's id has a dot. */
const DRAFT = '.new';

interface Form {
  cwd?: string;
  agent?: string;
  profile?: string;
  prompt?: string;
  settings?: Record<string, string>;
  server?: string;
  runtime?: string;
  place?: string;
}

/** The form is stored whole, so that a prompt never comes back with another project or mode than it was meant for. */
function useForm() {
  const { drafts } = useSurface();
  const [form, setForm] = useState(() => JSON.parse(drafts.get(DRAFT) || '{}') as Form);
  const save = (next: Form) => {
    drafts.set(DRAFT, JSON.stringify(next));
    setForm(next);
  };
  return [form, save] as const;
}

export function NewSession({ overview, title = 'New session' }: { overview: Overview; title?: string }) {
  const [form, save] = useForm();
  const [browsing, setBrowsing] = useState(false);
  const browse = () => setBrowsing(true);
  const browsed = (cwd?: string) => {
    if (cwd) save({ ...form, cwd });
    setBrowsing(false);
  };
  return (
    <Sheet title={browsing ? 'Add a project' : title}>
      {browsing ? (
        <Folders onDone={browsed} />
      ) : overview.projects.length ? (
        <Launch overview={overview} form={form} save={save} browse={browse} />
      ) : (
        <Empty icon="folder" title="No projects yet" text="Choose a folder on your computer for the agent to work in.">
          <Button kind="primary" onClick={browse}>
            Browse folders
          </Button>
        </Empty>
      )}
    </Sheet>
  );
}

interface LaunchProps {
  overview: Overview;
  form: Form;
  save(form: Form): void;
  browse(): void;
}

function Launch({ overview: { projects, agents }, form, save, browse }: LaunchProps) {
  const { client } = useSurface();
  const { run, busy, error } = useAction();
  const [unfolded, setUnfolded] = useState(false);
  const [password, setPassword] = useState('');
  const doctor = useRead('doctor', { quick: true });
  const diagnoses = doctor.value?.agents;
  const groups = shelves(agents, diagnoses);
  const project = projects.find(({ path }) => path === form.cwd) ?? projects[0];
  const ranked = groups[0]?.members ?? [];
  const best = ranked.find(({ chat }) => chat) ?? ranked[0];
  const agent = agents.find(({ id }) => id === form.agent) ?? best;
  const profile = agent?.profiles.find((name) => name === form.profile);
  const shelf = agent && shelfOf(agent, diagnoses);
  const where = agent && project && { agent: agent.id, cwd: project.path, profile };
  const chosen = Object.entries(form.settings ?? {}).flatMap(([id, value]) =>
    value.trim() ? [[id, value.trim()] as const] : [],
  );
  // Some agents must be started to be asked, so the common case does not ask.
  const offered = useRead('settings', (unfolded || chosen.length > 0) && shelf === 'Installed' ? where : undefined);
  const offer = useRead('worktreeOffer', project && { cwd: project.path }).value;
  if (!agent || !project || !where) return null;

  const whyDemo = agent === best && agent.id === 'demo' ? 'No agent is installed' : undefined;
  const online = client.link.value.state === 'online';
  const { prompt = '', server = '' } = form;
  const runtime = asRuntime(form.runtime);
  const url = agent.joins ? server.trim() : '';
  const mayBranch = offer && offer !== 'none' && !url;
  const usual = agent.chat && offer !== 'possible' ? 'worktree' : 'folder';
  const place = (form.place ?? usual) === 'worktree' ? 'worktree' : 'folder';
  const worktree = mayBranch ? place === 'worktree' : undefined;
  const change = (values: Form) => save({ ...form, ...where, ...values });
  const chooseAgent = (value: string) => {
    const [id, ...name] = value.split('/');
    change({ agent: id, profile: name.join('/') || undefined, settings: {}, server: '' });
  };
  const start = async () => {
    const args = {
      ...where,
      runtime,
      worktree,
      settings: Object.fromEntries(chosen),
      ...(agent.chat ? { prompt } : { size: startingSize() }),
    };
    // The outbox is stored, and a password must not be.
    const { id } = await (url
      ? client.call('start', { ...args, id: randomId(), join: { url, password: password || undefined } })
      : client.post('start', args));
    save({ agent: agent.id, profile, ...(!agent.chat && { prompt }) });
    if (route.peek().sheet === 'new') replace({ session: id });
  };
  const ready = online && !busy && shelf === 'Installed';
  const summary = chosen.map(([id, value]) => {
    const setting = offered.value?.find((each) => each.id === id);
    return value === 'on' || value === 'off'
      ? `${setting?.label ?? id} ${value}`
      : setting
        ? labelOf(setting, value)
        : value;
  });

  return (
    <>
      <div class="launch">
        <div class="list">
          <Picker
            label="Project"
            value={project.path}
            shown={project.name}
            hint={project.path}
            onChange={(cwd) => (cwd === OTHER ? browse() : change({ cwd }))}
          >
            {projects.map(({ path, name }) => (
              <option value={path}>
                {projects.some((other) => other.name === name && other.path !== path) ? path : name}
              </option>
            ))}
            <option value={OTHER}>Another folder…</option>
          </Picker>
          <Picker
            label="Agent"
            value={`${agent.id}/${profile ?? ''}`}
            shown={withProfile(agent.label, profile)}
            hint={shelf === 'Installed' ? whyDemo : shelf}
            onChange={chooseAgent}
          >
            {groups.map(({ label, members }) => (
              <optgroup key={label} label={label}>
                {members.flatMap(({ id, label, profiles }) =>
                  ['', ...profiles].map((name) => (
                    <option key={`${id}/${name}`} value={`${id}/${name}`}>
                      {withProfile(label, name)}
                    </option>
                  )),
                )}
              </optgroup>
            ))}
          </Picker>
          {mayBranch && (
            <Picker
              label="Works in"
              value={place}
              shown={PLACES[place].label}
              hint={offer === 'first' ? 'The folder is in use' : undefined}
              onChange={(value) => change({ place: value })}
            >
              {Object.entries(PLACES).map(([value, { label }]) => (
                <option value={value}>{label}</option>
              ))}
            </Picker>
          )}
          {agent.chat && shelf === 'Installed' && (
            <button type="button" class="row picker" aria-expanded={unfolded} onClick={() => setUnfolded(!unfolded)}>
              <span>Options</span>{' '}
              <span class="row-text line">
                {[...summary, url, runtime && labelOf(RUNTIME, runtime)].filter(Boolean).join(' · ') || 'Your defaults'}
              </span>
              <Icon name="forward" />
            </button>
          )}
        </div>
        {unfolded && agent.chat && shelf === 'Installed' && (
          <>
            <div class="list" key={agent.id}>
              {offered.value?.map((setting) => (
                <SettingRow
                  key={setting.id}
                  setting={setting}
                  value={form.settings?.[setting.id] ?? ''}
                  onChange={(value) => change({ settings: { ...form.settings, [setting.id]: value } })}
                />
              ))}
              {agent.joins && (
                <Entry
                  label="Join a server"
                  placeholder="Its address"
                  value={server}
                  onInput={(text) => change({ server: text })}
                />
              )}
              {url && (
                <Entry secret label="Password" placeholder="If it has one" value={password} onInput={setPassword} />
              )}
              <SettingRow setting={RUNTIME} value={runtime ?? ''} onChange={(value) => change({ runtime: value })} />
            </div>
            {online && !offered.value && !offered.error && <p class="note">Asking {agent.label} for its options…</p>}
            <Failure error={offered.error} />
          </>
        )}
        {shelf === 'Off' && <SwitchOn agent={agent} />}
        {shelf === 'Not installed' &&
          (agent.install ? (
            <SetUp agent={agent} task="install" />
          ) : (
            <Failure error={diagnoses?.find(({ id }) => id === agent.id)?.error} />
          ))}
        {agent.chat && shelf === 'Installed' && (
          <Field
            label="First message"
            placeholder="First message (optional)"
            value={prompt}
            onInput={(text) => change({ prompt: text })}
            onSubmit={() => ready && run(start)}
          />
        )}
      </div>
      <Failure error={online ? error : 'Your computer is offline. A session can start once it is back.'} />
      {shelf === 'Installed' && (
        <Button kind="primary" disabled={!ready} onClick={() => run(start)}>
          {busy ? 'Starting…' : 'Start'}
        </Button>
      )}
    </>
  );
}

const withProfile = (label: string, profile?: string) => (profile ? `${label} · ${profile}` : label);
