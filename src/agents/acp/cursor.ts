// The requests that Cursor adds to ACP.
import * as v from 'valibot';
import type { Details } from '../../protocol/timeline';
import { ALLOW, DENY, questionCard } from '../calls';
import { todosOf } from '../details';
import type { Ask } from './cards';

const Questions = v.object({
  title: v.nullish(v.string()),
  questions: v.array(
    v.object({
      id: v.string(),
      prompt: v.string(),
      options: v.array(v.object({ id: v.string(), label: v.string() })),
      allowMultiple: v.nullish(v.boolean(), false),
    }),
  ),
});
const Plan = v.object({ plan: v.string(), overview: v.nullish(v.string()) });
const Todos = v.object({
  todos: v.array(v.object({ id: v.string(), content: v.string(), status: v.string() })),
  merge: v.nullish(v.boolean()),
});

function askQuestion(params: unknown): Ask {
  const { title, questions } = v.parse(Questions, params);
  return {
    card: questionCard(
      questions.map(({ prompt, options, allowMultiple }) => ({
        text: prompt,
        header: title ?? '',
        multiple: allowMultiple,
        choices: options.map(({ label }) => ({ label, description: '' })),
      })),
    ),
    reply({ option, message, answers = [] }) {
      if (option === 'deny') return { outcome: { outcome: 'skipped' }, unsaid: message };
      const chosen = questions.map(({ id, options }, at) => ({
        questionId: id,
        selectedOptionIds: (answers[at] ?? []).map((answer) => options.find(({ label }) => label === answer)?.id),
      }));
      if (chosen.every(({ selectedOptionIds }) => !selectedOptionIds.includes(undefined))) {
        return { outcome: { outcome: 'answered', answers: chosen } };
      }
      // Free text has no place in an answer.
      const unsaid = questions.map(({ prompt }, at) => `${prompt}\n${answers[at]?.join(', ')}`).join('\n\n');
      return { outcome: { outcome: 'skipped' }, unsaid };
    },
  };
}

function createPlan(params: unknown): Ask {
  const { plan, overview } = v.parse(Plan, params);
  return {
    card: { kind: 'plan', title: 'Approve the plan', plan, detail: overview ?? undefined, options: [ALLOW, DENY] },
    reply: ({ option, message }) => ({
      outcome: { outcome: option === 'allow' ? 'accepted' : 'rejected' },
      unsaid: message,
    }),
  };
}

export const CURSOR_ASKS = new Map([
  ['cursor/ask_question', askQuestion],
  ['cursor/create_plan', createPlan],
]);

/** Follows `cursor/update_todos`, which may name only the to-dos that changed. */
export function cursorTodos(): (params: unknown) => Details['todos'] {
  const all = new Map<string, { content: string; status: string }>();
  return (params) => {
    const { todos, merge } = v.parse(Todos, params);
    if (!merge) all.clear();
    for (const todo of todos) all.set(todo.id, todo);
    return todosOf([...all.values()]);
  };
}
