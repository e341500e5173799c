import { getDefaults, Lexer, type Token } from 'marked';

/** A line break stays one, as it does in the agent's own terminal. */
export const lex = (text: string): Token[] => Lexer.lex(text, { ...getDefaults(), breaks: true });
