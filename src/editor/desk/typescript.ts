// VS Code's TypeScript support says nothing about a file without errors, but its server can be asked.
import * as vscode from 'vscode';

const LANGUAGES = /^(java|type)script(react)?$/;

interface Reported {
  start: { line: number };
  text: string;
  code: number;
  category: string;
}

export interface Found {
  /** From 1. */
  line: number;
  message: string;
  source: string;
}

export function isTypeScript({ languageId, uri }: vscode.TextDocument): boolean {
  if (!LANGUAGES.test(languageId)) return false;
  // Whoever switches its reports off has another server for these files.
  const settings = vscode.workspace.getConfiguration(undefined, { uri, languageId });
  const keys = [`${languageId.replace('react', '')}.validate.enable`, 'js/ts.validate.enabled'];
  return keys.every((key) => settings.get(key) !== false);
}

/** The errors in an open document, or undefined if the server does not answer for it. */
export async function askTypeScript({ uri: file }: vscode.TextDocument): Promise<Found[] | undefined> {
  const ask = async (request: string) =>
    (await vscode.commands.executeCommand<{ body?: Reported[] }>('typescript.tsserverRequest', request, { file })).body;
  const [syntax, types] = await Promise.all([ask('syntacticDiagnosticsSync'), ask('semanticDiagnosticsSync')]).catch(
    () => [],
  );
  if (!syntax || !types) return undefined;
  return [...syntax, ...types]
    .filter(({ category }) => category === 'error')
    .map(({ start, text, code }) => ({ line: start.line, message: text, source: `ts(${code})` }));
}
