import type { PermissionOption, RequestPermissionRequest } from '@agentclientprotocol/sdk';
import type { Answer } from '../../protocol/commands';
import type { Option } from '../../protocol/overview';
import { oneLine } from '../../protocol/text';
import { ALLOW, DENY, type Shown } from '../calls';
import { inputOf, textsOf, type Call } from './tools';

/** A request of the agent's: what the user is shown, and what the agent gets back. */
export interface Ask {
  card: Shown;
  /** `unsaid` is what the outcome has no place for. */
  reply(answer: Answer): { outcome: object; unsaid?: string };
}

export const CANCELLED = { outcome: 'cancelled' };

const TITLES: Record<string, string> = {
  execute: 'Run a command',
  edit: 'Edit a file',
  delete: 'Delete a file',
  move: 'Move a file',
  read: 'Read a file',
  fetch: 'Fetch a page',
};

/** Baton's options, each with the agent's id for it. Agents differ in ids and order, so only the kind counts. */
function optionsOf(offered: PermissionOption[]): (Option & { theirs?: string })[] {
  const ofKind = (wanted: PermissionOption['kind'], option: Option, named: boolean) =>
    offered
      .filter(({ kind }) => kind === wanted)
      .map(({ optionId, name }, index, all) => ({
        ...option,
        id: index ? `${option.id}-${index + 1}` : option.id,
        label: all.length > 1 || named ? `${option.label}: ${oneLine(name)}` : option.label,
        theirs: optionId,
      }));
  const always = ofKind('allow_always', ALLOW, false).map(({ theirs }, index, all) => {
    const rule = oneLine(offered.find(({ optionId }) => optionId === theirs)?.name ?? '', 500);
    const label = /session/i.test(rule) ? 'Allow for this session' : 'Allow always';
    const id = index ? `always-${index + 1}` : 'always';
    return { id, kind: 'always' as const, label: all.length > 1 ? `Allow: ${rule}` : label, rule, theirs };
  });
  const [allow = ALLOW, ...allows] = [...ofKind('allow_once', ALLOW, false), ...always];
  const [deny = DENY, ...denials] = ofKind('reject_once', DENY, false);
  return [
    { ...allow, id: 'allow' },
    ...allows,
    deny,
    ...denials,
    ...ofKind('reject_always', { ...DENY, id: 'never' }, true),
  ];
}

export function permission({ options: offered }: RequestPermissionRequest, call: Call, item: string): Ask {
  const options = optionsOf(offered);
  const { kind, title, diff } = call;
  const command = diff && kind !== 'execute' ? undefined : inputOf(call);
  const isPlan = kind === 'switch_mode' && textsOf(call).length > 0;
  const detail = textsOf(call).filter((text) => text !== command && !text.startsWith('{'));
  const subject = isPlan
    ? ({ kind: 'plan', plan: textsOf(call).join('\n\n') } as const)
    : ({
        kind: 'approval',
        diff,
        command: command ?? (diff ? undefined : (title ?? undefined)),
        detail: detail.join('\n') || undefined,
      } as const);
  return {
    card: {
      ...subject,
      title: TITLES[kind ?? ''] ?? oneLine(title ?? 'Use a tool'),
      item,
      options: options.map(({ theirs: _, ...option }) => option),
    },
    reply({ option, message }) {
      const optionId = options.find(({ id }) => id === option)?.theirs;
      return { outcome: optionId === undefined ? CANCELLED : { outcome: 'selected', optionId }, unsaid: message };
    },
  };
}
