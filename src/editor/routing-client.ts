import { Client, type ClientOptions } from '../client/client';
import type { Machines } from './machines';

/** The client of this machine's host. Whatever names another machine's session goes to that machine instead. */
export class RoutingClient extends Client {
  constructor(
    options: ClientOptions,
    private readonly machines: Machines,
  ) {
    super(options);
  }

  override call: Client['call'] = (command, args) => this.other(args)?.call(command, args) ?? super.call(command, args);

  override post: Client['post'] = (command, args) => this.other(args)?.post(command, args) ?? super.post(command, args);

  override timeline: Client['timeline'] = (session) =>
    this.other({ session })?.timeline(session) ?? super.timeline(session);

  override terminal: Client['terminal'] = (session, ...rest) =>
    this.other({ session })?.terminal(session, ...rest) ?? super.terminal(session, ...rest);

  private other(args: object) {
    return this.machines.of((args as { session?: string }).session)?.client;
  }
}
