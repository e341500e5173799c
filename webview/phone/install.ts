import { signal } from '@preact/signals';

/** The browser's offer to install the app. It comes once, and early. */
export const installOffer = signal<(Event & { prompt?(): Promise<unknown> }) | undefined>(undefined);

addEventListener('beforeinstallprompt', (event) => (installOffer.value = event));
