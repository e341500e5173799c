import { onDemand } from './on-demand';

/** All of the chat that its first screen can do without. */
export const more = onDemand(() => import('./extras/index'));
