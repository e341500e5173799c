import type { Answer } from '../../protocol/commands';
import type { Option, Request } from '../../protocol/overview';
import { ALLOW, DENY, questionCard } from '../calls';
import { diffOf, type FileChange } from './tools';

type Decision = string | { acceptWithExecpolicyAmendment?: { execpolicy_amendment: string[] } };

/** The fields that Baton reads, of all the server's requests. */
export interface Asked {
  threadId: string;
  turnId?: string;
  itemId?: string;
  /** Baton adds the input of the call that waits. Who joins late is not told a file's changes, and shows this. */
  call?: string;
  reason?: string | null;
  command?: string | null;
  cwd?: string | null;
  availableDecisions?: Decision[] | null;
  networkApprovalContext?: { host: string } | null;
  additionalPermissions?: object | null;
  grantRoot?: string | null;
  permissions?: object;
  questions?: {
    id: string;
    header: string;
    question: string;
    isSecret?: boolean;
    options: { label: string; description: string }[] | null;
  }[];
  serverName?: string;
  message?: string;
  requestedSchema?: { properties?: object };
  _meta?: { tool_params?: object } | null;
}

export interface Card {
  shown: Omit<Request, 'id' | 'at' | 'state'>;
  reply(answer: Answer): object;
}

const forSession = (rule: string): Option => ({
  id: 'always',
  kind: 'always',
  label: 'Allow for this session',
  rule: `${rule}, for this session`,
});
const spelled = (value: object) => JSON.stringify(value, (_, inner: unknown) => inner ?? undefined, 2);
const sentences = (...all: (string | null | undefined | false)[]) => all.filter(Boolean).join('\n') || undefined;

/** `decline` lets the model go on, and works even where it is not listed. */
const decide =
  (always?: Decision) =>
  ({ option }: Answer) => ({ decision: option === 'allow' ? 'accept' : option === 'always' ? always : 'decline' });

/** Undefined for a request that only Codex's own UI can answer. A file's approval does not repeat its `changes`. */
export function cardOf(method: string, asked: Asked, cwd: string, changes?: FileChange[]): Card | undefined {
  const { itemId: item, reason, permissions, questions } = asked;
  const approval = {
    kind: 'approval',
    item,
    detail: sentences(reason),
    options: [ALLOW, DENY],
  } satisfies Partial<Request>;
  if (method === 'item/commandExecution/requestApproval') {
    const { networkApprovalContext: network, additionalPermissions: more } = asked;
    const [always, decision] = alwaysOf(asked.availableDecisions ?? []) ?? [];
    const command = asked.command ?? network?.host ?? asked.call;
    if (!command) return undefined;
    const shown = {
      ...approval,
      title: network ? 'Reach the network' : 'Run a command',
      command,
      detail: sentences(
        reason,
        network && `It would reach ${network.host}.`,
        asked.cwd !== cwd && asked.cwd && `It would run in ${asked.cwd}.`,
        more && `It would be allowed ${spelled(more)}`,
      ),
      options: always ? [ALLOW, always, DENY] : [ALLOW, DENY],
    };
    return { shown, reply: decide(decision) };
  }
  if (method === 'item/fileChange/requestApproval' && (changes || asked.call)) {
    const shown = {
      ...approval,
      title: changes && changes.length > 1 ? `Change ${changes.length} files` : 'Change a file',
      ...(changes ? { diff: diffOf(changes, cwd) } : { command: asked.call }),
      detail: sentences(reason, asked.grantRoot && `It asks to write anywhere in ${asked.grantRoot}.`),
      options: [
        ALLOW,
        forSession(`Changes to ${asked.grantRoot ? `anything in ${asked.grantRoot}` : 'these files'}`),
        DENY,
      ],
    };
    return { shown, reply: decide('acceptForSession') };
  }
  if (method === 'item/permissions/requestApproval' && permissions) {
    const options = [ALLOW, forSession('These permissions'), DENY];
    return {
      shown: { ...approval, title: 'Grant permissions', command: spelled(permissions), options },
      reply: ({ option }) => ({
        permissions: option === 'deny' ? {} : permissions,
        scope: option === 'always' ? 'session' : 'turn',
      }),
    };
  }
  // A secret is typed where it stays hidden.
  if (method === 'item/tool/requestUserInput' && questions?.every(({ isSecret }) => !isSecret)) {
    const shown = questions.map(({ question: text, header, options }) => ({
      text,
      header,
      multiple: false,
      choices: options ?? [],
    }));
    return {
      shown: { ...approval, ...questionCard(shown) },
      reply: ({ option, answers = [] }) => ({
        answers: Object.fromEntries(
          option === 'deny' ? [] : questions.map(({ id }, index) => [id, { answers: answers[index] }]),
        ),
      }),
    };
  }
  // A form without fields asks for a yes or a no, as for a call of an MCP tool.
  const form = asked.requestedSchema;
  if (method === 'mcpServer/elicitation/request' && form && !Object.keys(form.properties ?? {}).length) {
    const input = asked._meta?.tool_params;
    return {
      shown: { ...approval, title: `Use ${asked.serverName}`, detail: asked.message, command: input && spelled(input) },
      reply: ({ option }) =>
        option === 'deny' ? { action: 'decline', content: null } : { action: 'accept', content: {} },
    };
  }
  return undefined;
}

function alwaysOf(decisions: Decision[]): [Option, Decision] | undefined {
  for (const decision of decisions) {
    if (decision === 'acceptForSession') return [forSession('The same again'), decision];
    const start = typeof decision === 'object' && decision.acceptWithExecpolicyAmendment?.execpolicy_amendment;
    if (!start) continue;
    const rule = `Commands that start with ${start.join(' ')}, saved in your Codex rules, for every project`;
    return [{ id: 'always', kind: 'always', label: 'Allow always', rule }, decision];
  }
  return undefined;
}
