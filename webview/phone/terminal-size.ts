import type { Size } from '../../src/protocol/commands';
import { wide } from './viewport';

/** For a program that opens on this phone's Terminal tab: about what fits there at the usual size of text. */
export const startingSize = (): Size | undefined =>
  wide.peek() ? undefined : { cols: Math.max(30, Math.floor((innerWidth - 8) / 7.3)), rows: 24 };
