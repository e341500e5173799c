// Turns what the script wants done into calls of the tools that an agent offers. Each input below has every
// agent's spelling of its fields, and the tool's own schema picks from them.
import type { Call, Schema, Tool } from './api';

const TODOS = [
  ['Read the code', 'completed'],
  ['Write the fix', 'in_progress'],
  ['Run the tests', 'pending'],
] as const;

function fit(value: unknown, schema: Schema = {}): unknown {
  const { items, properties } = schema;
  if (Array.isArray(value)) return value.map((each) => fit(each, items));
  if (!properties) return value;
  const known = Object.entries(value as object).filter(([name]) => name in properties);
  return Object.fromEntries(known.map(([name, each]) => [name, fit(each, properties[name])]));
}

const spelt = (names: string, value: unknown) => Object.fromEntries(names.split(' ').map((name) => [name, value]));
const at = (file: string) => spelt('file_path filePath path target_file', file);
const question = (header: string, asked: string, several: boolean, labels: string[]) => ({
  id: header.toLowerCase(),
  header,
  question: asked,
  type: 'choice',
  ...spelt('multiSelect multi_select multiple', several),
  options: labels.map((label) => ({ label, description: `Pick ${label}` })),
});

/** `context` is everything that the agent has told the model. */
export function toolbox(tools: Tool[], context: string) {
  const find = (names: string) => tools.find(({ name }) => names.split(' ').includes(name));
  function call(names: string, input: object): Call {
    const tool = find(names);
    if (!tool) throw new Error(`None of ${names} is among the tools: ${tools.map(({ name }) => name).join(' ')}`);
    return { name: tool.name, namespace: tool.namespace, input: fit(input, tool.schema) as object };
  }
  // Codex reads and changes files through its shell.
  const shellOnly = !!find('exec_command');
  const patch = (body: string) =>
    call('exec_command', { cmd: `apply_patch <<'EOF'\n*** Begin Patch\n${body}\n*** End Patch\nEOF` });
  const read = (file: string) => call('Read read read_file view', at(file));

  return {
    any: (name: string, input: object): Call => ({ name, namespace: find(name)?.namespace, input }),
    bash: (command: string) =>
      call('Bash bash exec_command run_shell_command run_terminal_command', {
        ...spelt('command cmd', command),
        ...spelt('description justification', 'Scripted command'),
        // Codex asks only for a command that wants out of its sandbox, and refuses such a one where it may not ask.
        ...(!/approval policy is currently never/i.test(context) && { sandbox_permissions: 'require_escalated' }),
      }),
    write: (file: string, content: string) =>
      shellOnly
        ? patch(`*** Add File: ${file}\n${content.trimEnd().replace(/^/gm, '+')}`)
        : call('Write write write_file create', { ...at(file), ...spelt('content file_text', content) }),
    /** The calls of an edit, to be made one after the other. */
    edit(file: string, from: string, to: string) {
      if (shellOnly) return [patch(`*** Update File: ${file}\n@@\n-${from}\n+${to}`)];
      const change = { ...spelt('old_string oldString old_str', from), ...spelt('new_string newString new_str', to) };
      const input = { ...at(file), ...change, instruction: 'Scripted edit' };
      return [read(file), call('Edit edit replace search_replace', input)];
    },
    ask: () =>
      call('AskUserQuestion request_user_input question ask_user ask_user_question', {
        questions: [
          question('Colour', 'Which colour?', false, ['Red', 'Blue']),
          question('Sizes', 'Which sizes?', true, ['Small', 'Large']),
        ],
      }),
    leavePlan: () => call('ExitPlanMode exit_plan_mode', {}),
    agent: (prompt: string) =>
      call('Agent task invoke_agent spawn_agent spawn_subagent', {
        ...spelt('prompt message', prompt),
        ...spelt('description name', 'Scripted task'),
        subagent_type: find('task') ? 'general' : find('AgentSwarm') ? 'coder' : 'general-purpose',
        agent_type: find('task') && 'general-purpose',
        agent_name: 'generalist',
      }),
    /** The calls that leave one to-do done, one begun and one open, in rounds. */
    todo(): Call[][] {
      const todos = TODOS.map(([text, status], index) => ({
        ...spelt('id taskId', String(index + 1)),
        ...spelt('content activeForm step description title subject', text),
        status: find('TodoList') && status === 'completed' ? 'done' : status,
        priority: 'medium',
      }));
      if (!find('TaskCreate')) {
        return [[call('TodoWrite update_plan todowrite write_todos todo_write TodoList', spelt('todos plan', todos))]];
      }
      const updates = todos.slice(0, 2).map(({ status }, index) => ({ taskId: String(index + 1), status }));
      return [todos.map((todo) => call('TaskCreate', todo)), updates.map((update) => call('TaskUpdate', update))];
    },
  };
}
