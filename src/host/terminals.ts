import type { ToClient } from '../protocol/messages';
import type { Attachment } from '../runtime/screen';
import type { Turns } from '../sessions/changes/turns';
import type { Sessions } from '../sessions/sessions';
import type { Message } from './connection';

const MAX_STREAMS = 200;

/** One connection's terminal streams. */
export class Terminals {
  private readonly streams = new Map<number, { attached: Promise<Attachment>; turns: Turns }>();

  constructor(
    private readonly sessions: Sessions,
    private readonly local: boolean,
    private readonly send: (message: ToClient, lane: string) => void,
  ) {}

  receive(message: Extract<Message, { stream: number }>): void {
    const { stream } = message;
    const open = this.streams.get(stream);
    // Enter may begin a turn, whose first snapshot comes before it. Later keys keep their order.
    const wait = message.t === 'input' && open?.turns.beforeKeys(message.data);
    if (open && wait) open.attached = open.attached.then((attachment) => wait.then(() => attachment));
    void open?.attached.then((attachment) => {
      if (message.t === 'input') attachment.input(message.data, message.size);
      else if (message.t === 'parsed') attachment.parsed(message.length);
      else if (message.t !== 'resize') attachment.detach();
      else if (message.size) attachment.resize(message.size);
    });
    if (message.t === 'detach') this.streams.delete(stream);
    if (message.t !== 'attach') return;
    if (this.streams.size >= MAX_STREAMS) throw new Error('Too many terminals are attached.');
    const lane = `terminal ${stream}`;
    const session = this.sessions.find(message.session);
    const attached = session?.runner.screen().then((screen) =>
      screen.attach({
        local: this.local,
        size: message.size,
        screen: (size, data) => this.send({ t: 'screen', stream, size, data }, lane),
        output: (data) => this.send({ t: 'output', stream, data }, lane),
      }),
    );
    if (session && attached) this.streams.set(stream, { attached, turns: session.turns });
  }

  close(): void {
    for (const stream of this.streams.keys()) this.receive({ t: 'detach', stream });
  }
}
