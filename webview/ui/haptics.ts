/** A tick under the finger, where the device can give one. */
export const tick = (): void => void navigator.vibrate?.(10);
