import { getDefaults, Lexer, type Token } from 'marked';

/** With `breaks`, a line break stays one, as it does in the agent's own terminal. */
export const lex = (text: string, breaks = true): Token[] => Lexer.lex(text, { ...getDefaults(), breaks });
