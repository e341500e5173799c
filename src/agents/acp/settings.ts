import type { NewSessionResponse, SessionConfigOption, SessionUpdate } from '@agentclientprotocol/sdk';
import { Problem } from '../../protocol/errors';
import type { Setting } from '../../protocol/overview';

/** What an agent offers for a session. `models` is outside the stable schema. */
export interface Offer extends Pick<NewSessionResponse, 'modes' | 'configOptions'> {
  models?: { currentModelId: string; availableModels: { modelId: string; name: string }[] } | null;
}

interface Control extends Setting {
  /** The request that chooses one of the agent's own values, and the offer as it is then. */
  choose(value: string): { method: string; params: object; offer: Offer };
}

const IDS: Record<string, string> = { model: 'model', mode: 'mode', thought_level: 'effort' };

/** Some modes are named by a URL, which nobody would type. */
const short = (value: string) => value.replace(/^https?:.*#/, '');

function optionControl(option: SessionConfigOption, all: SessionConfigOption[]): Control[] {
  if (option.type !== 'select') return [];
  const isFirst = all.find(({ category }) => category === option.category) === option;
  const choices = option.options.flatMap((each) => ('group' in each ? each.options : each));
  const choose = (value: string) => ({
    method: 'session/set_config_option',
    params: { configId: option.id, value },
    offer: { configOptions: all.map((each) => (each === option ? { ...option, currentValue: value } : each)) },
  });
  const id = (isFirst && IDS[option.category ?? '']) || option.id;
  const { name: label, currentValue: value } = option;
  return [{ id, label, value, choices: choices.map((each) => ({ value: each.value, label: each.name })), choose }];
}

function controlsOf({ configOptions, modes, models }: Offer): Control[] {
  const controls = configOptions?.flatMap((option) => optionControl(option, configOptions)) ?? [];
  const lacks = (wanted: string) => !controls.some(({ id }) => id === wanted);
  if (models && lacks('model')) {
    controls.push({
      id: 'model',
      label: 'Model',
      value: models.currentModelId,
      choices: models.availableModels.map(({ modelId, name }) => ({ value: modelId, label: name })),
      open: true,
      choose: (modelId) => ({
        method: 'session/set_model',
        params: { modelId },
        offer: { models: { ...models, currentModelId: modelId } },
      }),
    });
  }
  if (modes && lacks('mode')) {
    controls.push({
      id: 'mode',
      label: 'Mode',
      value: modes.currentModeId,
      choices: modes.availableModes.map(({ id, name }) => ({ value: id, label: name })),
      choose: (modeId) => ({
        method: 'session/set_mode',
        params: { modeId },
        offer: { modes: { ...modes, currentModeId: modeId } },
      }),
    });
  }
  return controls;
}

export const settingsOf = (offer: Offer): Setting[] =>
  controlsOf(offer).map(({ choose: _, value, choices, ...setting }) => ({
    ...setting,
    value: value && short(value),
    choices: choices.map((choice) => ({ ...choice, value: short(choice.value) })),
  }));

/** How to give a setting this value. Plan mode is one of an ACP agent's modes. */
export function change(offer: Offer, id: string, value: string): ReturnType<Control['choose']> | undefined {
  const controls = controlsOf(offer);
  const control = controls.find((each) => each.id === id);
  if (!control && id === 'plan') return value === 'on' ? change(offer, 'mode', 'plan') : undefined;
  if (!control)
    throw new Problem(`It has no setting "${id}". It has ${controls.map((c) => c.id).join(', ') || 'none'}.`);
  const theirs = control.choices.find((choice) => short(choice.value) === value)?.value;
  if (theirs !== undefined || control.open) return control.choose(theirs ?? value);
  throw new Problem(`${control.label} can be ${control.choices.map((choice) => short(choice.value)).join(', ')}.`);
}

/** What an update changes in the offer, if anything. */
export function changedBy(update: SessionUpdate, offer: Offer): Offer | undefined {
  if (update.sessionUpdate === 'config_option_update') return { configOptions: update.configOptions };
  // Gemini announces a new mode as a message.
  const said = update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text' && update.content.text;
  const mode =
    update.sessionUpdate === 'current_mode_update'
      ? update.currentModeId
      : /^\[MODE_UPDATE\] (\w+)$/.exec(said || '')?.[1];
  return mode
    ? controlsOf(offer)
        .find(({ id }) => id === 'mode')
        ?.choose(mode).offer
    : undefined;
}
