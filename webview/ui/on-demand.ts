import { signal } from '@preact/signals';
import { useEffect } from 'preact/hooks';
import { useSurface } from './surface';

/** A module that is fetched when a component first uses it. A failed fetch is tried again as the link changes. */
export function onDemand<Module>(load: () => Promise<Module>) {
  const module = signal<Module | undefined>(undefined);
  const failed = signal(false);
  return {
    failed,
    /** With `ready` false, the fetch leaves a working link to what the screen waits for. */
    use(ready = true): Module | undefined {
      const { link } = useSurface().client;
      const waiting = !module.value && (ready || link.value.state === 'offline') && link.value.state;
      useEffect(() => {
        if (!waiting) return;
        load().then(
          (loaded) => (module.value = loaded),
          () => (failed.value = true),
        );
      }, [waiting]);
      return module.value;
    },
  };
}
