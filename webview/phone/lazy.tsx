import { signal } from '@preact/signals';
import type { ComponentType } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { Icon } from '../ui/icon';
import { Button } from './controls';

/**
 * A component that is fetched when it first shows: `lazy(async () => (await import('./menu')).Menu)`. `Meanwhile` shows
 * until then, and if the fetch fails.
 */
export function lazy<Props extends object>(
  load: () => Promise<ComponentType<Props>>,
  Meanwhile?: ComponentType<Props>,
): ComponentType<Props> {
  const state = signal<{ Loaded?: ComponentType<Props>; failed?: boolean }>({});
  const fetchIt = () =>
    void load().then(
      (Loaded) => (state.value = { Loaded }),
      () => (state.value = { failed: true }),
    );
  return (props) => {
    const { Loaded, failed } = state.value;
    useLayoutEffect(() => (Loaded ? undefined : fetchIt()), []);
    if (Loaded) return <Loaded {...props} />;
    const standIn = Meanwhile && <Meanwhile {...props} />;
    if (!failed) return standIn;
    // A browser may remember a failed import until the page loads again.
    return (
      <>
        <div class="banner unloaded" role="alert">
          <Icon name="alert" />
          <span>This part of Baton did not load. Reload once your computer can be reached.</span>
          <Button kind="quiet" onClick={() => location.reload()}>
            Reload
          </Button>
        </div>
        {standIn}
      </>
    );
  };
}
