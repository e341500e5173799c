/** What sets one ACP agent apart. Its arguments follow the user's own. */
export interface AcpRow {
  label: string;
  /** The arguments with which it speaks ACP. */
  args: string[];
  /** The command that signs the user in: the executable's usual name, and its arguments. */
  signIn?: string[];
  /** The method to `authenticate` with, for an agent that wants that even when signed in. */
  authenticate?: string;
  /** The arguments that open a conversation in its own UI, for the hand-over. */
  resume?(conversation: string): string[];
  /** Whether that UI, by its screen, is still taking the conversation up, and so must get no keys yet. */
  resuming?: (screen: string) => boolean;
  /** For an agent whose own UI joins live: the arguments of its server, and of the two that connect to it. */
  shared?(socket: string): { server: string[]; acp: string[]; terminal(conversation: string): string[] };
  /** What it replays as part of a message, although nobody said it. */
  scaffolding?: RegExp;
  /** It ends a turn with `Error: …` or `Info: …` as if the model had said that. */
  inlineNotices?: boolean;
  /** It counts tokens for each turn, and not for the session. */
  tokensPerTurn?: boolean;
}
