// Keys and secrets are stored and passed around as base64url text.

export const toText = (bytes: Uint8Array): string =>
  btoa(String.fromCharCode(...bytes))
    .replaceAll('+', '-')
    .replaceAll('/', '_')
    .replaceAll('=', '');

export const toBytes = (text: string): Uint8Array =>
  Uint8Array.from(atob(text.replaceAll('-', '+').replaceAll('_', '/')), (char) => char.charCodeAt(0));

export const randomBytes = (length: number): Uint8Array => crypto.getRandomValues(new Uint8Array(length));

/** Any 32 bytes are an X25519 secret key. */
export const newKey = (): string => toText(randomBytes(32));

export const KEY_PATTERN = /^[\w-]{43}$/;
