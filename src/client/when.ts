import { effect } from '@preact/signals-core';

/** Resolves to the first truthy result of `probe`, which is run again whenever a signal that it read changes. */
export function when<T>(probe: () => T | undefined | null | false): Promise<T> {
  return new Promise((resolve, reject) => {
    effect(function (this: { dispose(): void }) {
      try {
        const value = probe();
        if (!value) return;
        resolve(value);
      } catch (error) {
        reject(error);
      }
      this.dispose();
    });
  });
}
