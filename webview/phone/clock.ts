import { computed, signal } from '@preact/signals';

export const visible = signal(!document.hidden);
const now = signal(Date.now());

const tick = () => {
  visible.value = !document.hidden;
  now.value = Date.now();
};
document.addEventListener('visibilitychange', tick);
setInterval(tick, 20_000);

/** A phone locks when it is left alone, but a window on a desk stays visible. */
const IDLE_AFTER = matchMedia('(hover: hover)').matches ? 120_000 : Infinity;
const usedAt = signal(Date.now());
for (const event of ['pointermove', 'keydown', 'wheel', 'focus'])
  addEventListener(event, () => (usedAt.value = now.peek()));

/** Whether the user is at this device. */
export const present = computed(() => visible.value && now.value - usedAt.value < IDLE_AFTER);

/** The time since `then`, such as "5m". A component that calls it keeps up with the clock. */
export function age(then: number): string {
  const minutes = Math.floor((now.value - then) / 60_000);
  if (minutes < 1) return 'now';
  if (minutes < 60) return `${minutes}m`;
  return minutes < 1440 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / 1440)}d`;
}
