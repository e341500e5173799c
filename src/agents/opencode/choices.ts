import type { Setting } from '../../protocol/overview';
import { oneLine } from '../../protocol/text';
import type { Details, Usage } from '../../protocol/timeline';
import { named, percentLeft } from '../details';
import type { Api } from './api';
import type { MessageInfo, ModelName, SessionInfo, Tokens } from './records';

/** By the id of a `Setting`: `model` as provider/model, `effort` (a variant) and `mode` (an agent). */
export type Chosen = Record<string, string | undefined>;

/** What a server offers. Only named fields are copied, since its replies hold the providers' keys. */
export interface Offer {
  models: { value: string; label: string; efforts: string[]; context: number }[];
  modes: string[];
  /** From the user's config. */
  model: string | undefined;
}

interface Provider {
  id: string;
  name: string;
  models: Record<string, { name: string; limit?: { context: number }; variants?: object }>;
}

const read = ({ input, cache }: Tokens) => input + cache.read + cache.write;

export async function askOffer(api: Api): Promise<Offer> {
  const [{ providers }, agents, { model }] = await Promise.all([
    api.get<{ providers: Provider[] }>('/config/providers'),
    api.get<{ name: string; mode: string; hidden?: boolean }[]>('/agent'),
    api.get<{ model?: string }>('/config'),
  ]);
  const models = providers.flatMap((provider) =>
    Object.entries(provider.models).map(([id, { name, limit, variants }]) => ({
      value: `${provider.id}/${id}`,
      label: oneLine(`${name} (${provider.name})`),
      efforts: Object.keys(variants ?? {}),
      context: limit?.context ?? 0,
    })),
  );
  // The default agent comes first.
  const modes = agents.filter(({ mode, hidden }) => mode !== 'subagent' && !hidden).map(({ name }) => name);
  return { models, modes, model };
}

export async function askCommands(api: Api): Promise<Details['commands']> {
  const commands = await api.get<{ name: string; description?: string }[]>('/command');
  return commands.map(({ name, description }) => ({ name, description: oneLine(description ?? '') }));
}

export function settingsOf({ models, modes, model: usual }: Offer, { model, effort, mode }: Chosen): Setting[] {
  const current = models.find(({ value }) => value === (model ?? usual));
  const efforts = current?.efforts ?? [...new Set(models.flatMap((each) => each.efforts))];
  const choices = models.map(({ value, label }) => ({ value, label }));
  const variants = efforts.length ? ['default', ...efforts].map(named) : [];
  return [
    { id: 'model', label: 'Model', value: model ?? null, choices, open: true },
    ...(variants.length ? [{ id: 'effort', label: 'Effort', value: effort ?? null, choices: variants }] : []),
    { id: 'mode', label: 'Mode', value: mode ?? null, choices: modes.map(named) },
  ];
}

/** What a prompt ran with, in whichever UI it was typed. */
export const chosenIn = ({ agent, model }: MessageInfo): Chosen => ({
  mode: agent,
  model: model && `${model.providerID}/${model.modelID}`,
  effort: model?.variant,
});

export function modelName(model: string): ModelName {
  const [providerID = '', ...rest] = model.split('/');
  return { providerID, modelID: rest.join('/') };
}

export function usageOf({ tokens, cost }: SessionInfo): Usage {
  return { cost, inputTokens: tokens && read(tokens), outputTokens: tokens && tokens.output + tokens.reasoning };
}

export function contextLeft({ models }: Offer, { tokens, providerID, modelID }: MessageInfo): number | undefined {
  const size = models.find(({ value }) => value === `${providerID}/${modelID}`)?.context;
  if (!size || !tokens?.output) return undefined;
  return percentLeft(read(tokens) + tokens.output + tokens.reasoning, size);
}
