import { existsSync } from 'node:fs';
import { release } from 'node:os';

export type Guest = 'WSL' | 'a container';

export function guestOf(): Guest | undefined {
  if (process.platform !== 'linux') return undefined;
  if (existsSync('/.dockerenv') || existsSync('/run/.containerenv')) return 'a container';
  return /microsoft/i.test(release()) ? 'WSL' : undefined;
}

/**
 * Whether an interface only leads to the computer around a guest. WSL's has an address of Hyper-V, and a container's
 * a made-up one. With mirrored or host networking they show the real card instead, which a phone does reach.
 */
export function isInner(guest: Guest | undefined, name: string, mac: string): boolean {
  return guest !== undefined && /^eth\d/.test(name) && /^(00:15:5d|.[26ae]:)/i.test(mac);
}
