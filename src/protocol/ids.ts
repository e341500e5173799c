/** A random id of hex digits. It needs no secure context, unlike `crypto.randomUUID`. */
export function randomId(bytes = 8): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (b) => b.toString(16).padStart(2, '0')).join('');
}
