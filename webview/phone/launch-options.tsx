import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { Setting } from '../../src/protocol/overview';
import { Icon } from '../ui/icon';

/** No setting's value and no project's path starts with a dash. */
export const OTHER = '-other';

interface PickerProps {
  label: string;
  value: string;
  /** What the row says for the value. */
  shown: string;
  hint?: string;
  onChange(value: string): void;
  children: ComponentChildren;
}

/** A row that opens the system's own list of choices. */
export function Picker({ label, value, shown, hint, onChange, children }: PickerProps) {
  return (
    <div class="row picker">
      <span aria-hidden="true">{label}</span>
      <span class="row-text" aria-hidden="true">
        <span class="line">{shown}</span>
        {hint && (
          <small class={hint === value ? 'line path' : undefined}>
            <bdi>{hint}</bdi>
          </small>
        )}
      </span>
      <Icon name="forward" />
      <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {children}
      </select>
    </div>
  );
}

interface EntryProps {
  label: string;
  placeholder: string;
  secret?: boolean;
  value: string;
  onInput(value: string): void;
}

export function Entry({ label, secret, onInput, ...props }: EntryProps) {
  const type = secret ? ({ type: 'password' } as const) : ({ type: 'text' } as const);
  return (
    <label class="row typed">
      {label}
      <input
        {...props}
        {...type}
        autocapitalize="off"
        autocomplete="off"
        spellcheck={false}
        onInput={(event) => onInput(event.currentTarget.value)}
      />
    </label>
  );
}

export const labelOf = ({ choices }: Setting, value: string): string =>
  choices.find((choice) => choice.value === value)?.label ?? value;

/** An empty value leaves the choice to the agent. */
export function SettingRow({
  setting,
  value,
  onChange,
}: {
  setting: Setting;
  value: string;
  onChange(value: string): void;
}) {
  const [typing, setTyping] = useState(value !== '' && !setting.choices.some((choice) => choice.value === value));
  const choose = (chosen: string) => {
    setTyping(chosen === OTHER);
    onChange(chosen === OTHER ? '' : chosen);
  };
  const usual = 'Your default';
  return (
    <>
      <Picker
        label={setting.label}
        value={typing ? OTHER : value}
        shown={typing ? 'Other' : labelOf(setting, value) || usual}
        onChange={choose}
      >
        <option value="">{usual}</option>
        {setting.choices.map((choice) => (
          <option value={choice.value}>{choice.label}</option>
        ))}
        {setting.open && <option value={OTHER}>Other…</option>}
      </Picker>
      {typing && (
        <Entry label={`${setting.label} name`} placeholder="As the agent knows it" value={value} onInput={onChange} />
      )}
    </>
  );
}
