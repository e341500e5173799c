import { expect, test } from 'vitest';
import { isInner } from '../../src/bridge/routes/guest';

test.each([
  ['WSL behind its NAT', 'WSL', 'eth0', '00:15:5d:01:02:03', true],
  ['WSL with mirrored networking', 'WSL', 'eth1', '3c:21:9c:01:02:03', false],
  ["a container on Docker's bridge", 'a container', 'eth0', '02:42:ac:11:00:02', true],
  ['a container with a random address', 'a container', 'eth0', 'b6:01:02:03:04:05', true],
  ["a container on its host's Wi-Fi", 'a container', 'wlan0', 'b6:01:02:03:04:05', false],
  ['a virtual machine on the LAN', undefined, 'eth0', '00:15:5d:01:02:03', false],
])('%s', (_, guest, name, mac, inner) => expect(isInner(guest, name, mac)).toBe(inner));
