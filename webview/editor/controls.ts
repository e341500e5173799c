// The only file that knows the toolkit, which is archived upstream.
import { provideVSCodeDesignSystem, vsCodeButton } from '@vscode/webview-ui-toolkit';
import { h } from 'preact';
import type { ButtonProps } from '../ui/surface';

provideVSCodeDesignSystem().register(vsCodeButton());

const APPEARANCE = { primary: 'primary', secondary: 'secondary', quiet: 'icon' };

export function Button({ kind = 'secondary', label, disabled = false, onClick, children }: ButtonProps) {
  // The toolkit names a button of the `icon` kind "Icon Button" unless it has a label.
  const name =
    label ??
    (kind === 'quiet'
      ? [children]
          .flat()
          .filter((child) => typeof child === 'string')
          .join('')
      : undefined);
  const props = {
    'aria-label': name,
    appearance: APPEARANCE[kind],
    class: label ? 'square' : undefined,
    title: label,
    disabled,
    // The element itself takes clicks even while the button inside it is disabled.
    onClick: () => disabled || onClick(),
  };
  return h('vscode-button', props, children);
}
