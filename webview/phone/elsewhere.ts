import { signal } from '@preact/signals';

/** How many sessions need the user on the machines that are not in front. */
export const waitingElsewhere = signal(0);
