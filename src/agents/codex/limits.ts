import type { Usage } from '../../protocol/timeline';

interface Window {
  usedPercent: number;
  windowDurationMins: number | null;
  /** In epoch seconds. */
  resetsAt: number | null;
}

export type RateLimits = Record<'primary' | 'secondary', Window | null>;
export type Limits = NonNullable<Usage['limits']>;

function labelOf(minutes: number | null): string {
  if (!minutes) return 'Usage';
  const hours = Math.round(minutes / 60);
  return hours > 24 ? `${Math.round(hours / 24)} days` : hours > 1 ? `${hours} hours` : `${minutes} minutes`;
}

export const limitsOf = ({ primary, secondary }: RateLimits): Limits =>
  [primary, secondary].flatMap((window) => {
    if (!window) return [];
    const { usedPercent, windowDurationMins, resetsAt } = window;
    return { label: labelOf(windowDurationMins), usedPercent, resetsAt: resetsAt && resetsAt * 1000 };
  });

/** When the last of the limits that are used up is lifted. */
export const resetOf = (limits: Limits): number | null =>
  Math.max(0, ...limits.map(({ usedPercent, resetsAt }) => (usedPercent >= 100 && resetsAt) || 0)) || null;
