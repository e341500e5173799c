import { messageOf } from '../../protocol/errors';
import { requireMember } from '../relay/member';
import type { RouteKind } from './route';

function joined(home: string): { url: string } | { unavailable: string } {
  try {
    return { url: requireMember(home).origin };
  } catch (error) {
    return { unavailable: messageOf(error) };
  }
}

export const relay: RouteKind = {
  lasts: 'until stopped',

  describe: ({ home }) => ({
    label: 'My relay',
    description: 'A server of yours that all your machines dial out to. None of them opens a port.',
    trusts: 'Whoever runs the relay: they serve the app, and could change it.',
    awayFromHome: true,
    push: true,
    stableAddress: true,
    ...joined(home),
  }),

  async open({ uplink, resumed }) {
    const link = await uplink();
    try {
      return { url: await link.open(), closesAt: null };
    } catch (error) {
      if (!resumed) link.stop();
      throw error;
    }
  },

  undo: async ({ uplink }) => (await uplink()).stop(),
};
