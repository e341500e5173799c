import type { ToClient } from '../protocol/messages';
import type { Attachment } from '../runtime/screen';
import type { Sessions } from '../sessions/sessions';
import type { Message } from './connection';

const MAX_STREAMS = 200;

/** One connection's terminal streams. */
export class Terminals {
  private readonly streams = new Map<number, Promise<Attachment>>();

  constructor(
    private readonly sessions: Sessions,
    private readonly local: boolean,
    private readonly send: (message: ToClient, lane: string) => void,
  ) {}

  receive(message: Extract<Message, { stream: number }>): void {
    const { stream } = message;
    void this.streams.get(stream)?.then((attachment) => {
      if (message.t === 'input') attachment.input(message.data, message.size);
      else if (message.t === 'parsed') attachment.parsed(message.length);
      else if (message.t !== 'resize') attachment.detach();
      else if (message.size) attachment.resize(message.size);
    });
    if (message.t === 'detach') this.streams.delete(stream);
    if (message.t !== 'attach') return;
    if (this.streams.size >= MAX_STREAMS) throw new Error('Too many terminals are attached.');
    const lane = `terminal ${stream}`;
    const attached = this.sessions
      .find(message.session)
      ?.runner.screen()
      .then((screen) =>
        screen.attach({
          local: this.local,
          size: message.size,
          screen: (size, data) => this.send({ t: 'screen', stream, size, data }, lane),
          output: (data) => this.send({ t: 'output', stream, data }, lane),
        }),
      );
    if (attached) this.streams.set(stream, attached);
  }

  close(): void {
    for (const stream of this.streams.keys()) this.receive({ t: 'detach', stream });
  }
}
