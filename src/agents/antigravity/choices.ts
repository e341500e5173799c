import type { Setting } from '../../protocol/overview';

/** In the order in which Shift+Tab goes through them. */
export const MODES = [
  { value: 'default', label: 'Default' },
  { value: 'accept-edits', label: 'Accept edits' },
  { value: 'plan', label: 'Plan' },
];

/** What its terminal UI can be given. A model is named by hand. */
export const settingsOf = (model: string | null = null, mode: string | null = null): Setting[] => [
  { id: 'model', label: 'Model', value: model, choices: [], open: true },
  { id: 'mode', label: 'Mode', value: mode, choices: MODES },
];

export function flagsFor({ model, plan, mode = plan === 'on' ? 'plan' : 'default' }: Record<string, string>): string[] {
  return [...(model ? ['--model', model] : []), ...(mode === 'default' ? [] : ['--mode', mode])];
}
