import { readFile, stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { Changes } from '../../agents/changes';
import { MAX_CHECKED, MAX_FAULTS, type Findings, type Questions } from '../../protocol/desk';
import { cut } from '../../protocol/text';
import { liesIn, pathOf, tabOf, uriOf } from './places';
import { askTypeScript, isTypeScript, type Found } from './typescript';

/** In milliseconds: for a document to follow its file, for a server's first word, for TypeScript to load a project. */
const RELOAD = 3000;
const REPORT = 6000;
const LOAD = 20_000;
/** Servers count as done after this much silence. Later reports are passed on for `LINGER`. */
const QUIET = 700;
const LINGER = 30_000;
const MAX_BYTES = 1024 * 1024;
/** No server checks these, so they are not waited for. */
const PROSE = ['plaintext', 'markdown', 'log', 'ignore'];

type Document = vscode.TextDocument;

const linesOf = (text: string) => text.replace(/^\ufeff/, '').split(/\r\n?|\n/);
const onDisk = async ({ fsPath }: vscode.Uri) =>
  (await stat(fsPath)).size > MAX_BYTES ? [] : linesOf(await readFile(fsPath, 'utf8'));
const documentOf = (uri: vscode.Uri) =>
  vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());

export function foundIn({ range, message, source = '', code }: vscode.Diagnostic): Found {
  const value = typeof code === 'object' ? code.value : code;
  return { line: range.start.line + 1, message, source: value === undefined ? source : `${source}(${value})` };
}

/** Asks the window's language servers for errors, and knows which files they have really looked at. */
export class Diagnostics implements vscode.Disposable {
  /** The version of each document with a tab when a server last reported on it. */
  private readonly reported = new WeakMap<Document, number>();
  private readonly changes = new Changes();
  private readonly subscriptions: vscode.Disposable;
  private reports = 0;
  private edits = 0;

  constructor() {
    this.subscriptions = vscode.Disposable.from(
      vscode.languages.onDidChangeDiagnostics(({ uris }) => {
        for (const uri of uris) {
          const document = documentOf(uri);
          // A server also clears its reports when a tab closes, which says nothing about the file.
          if (document && tabOf(uri)) this.reported.set(document, document.version);
          else if (document) this.reported.delete(document);
        }
        this.reports++;
        this.changes.notify();
      }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (document.uri.scheme === 'file' && contentChanges.length) this.edits++;
        this.changes.notify();
      }),
    );
  }

  async errors({ folder }: Questions['errors']): Promise<Findings> {
    return this.findings(folder, await this.askDirectly(folder, []));
  }

  /** Servers check only what is open, so this opens the files, in tabs behind the user's where that is needed. */
  async check({ folder, files }: Questions['check'], tell: (found: Findings) => void, stop: AbortSignal) {
    const opened = await Promise.all(files.slice(0, MAX_CHECKED).map((path) => this.open(uriOf(path))));
    const documents = opened.filter((document) => document !== undefined);
    const direct = await this.askDirectly(folder, documents);
    const others = documents.filter((document) => !direct.has(document));
    const borrowed = others.map(({ uri }) => uri).filter((uri) => !tabOf(uri));
    let inFront: vscode.Tab | undefined;
    try {
      for (const uri of borrowed) {
        await vscode.commands.executeCommand('vscode.open', uri, {
          background: true,
          preserveFocus: true,
          preview: false,
        });
        // The first tab of an empty group cannot be behind another.
        if (tabOf(uri)?.isActive) inFront = tabOf(uri);
      }
      await this.changes.until(() => others.every((document) => this.hasReport(document)), REPORT);
      const { edits } = this;
      const until = AbortSignal.any([stop, AbortSignal.timeout(LINGER)]);
      // What is reported after the next edit is no longer about this turn.
      for (let first = true; first || (this.edits === edits && !until.aborted); first = false) {
        if (others.length || !first) await this.quiet();
        const { reports } = this;
        const found = await this.findings(folder, direct);
        if (first || this.edits === edits) tell(found);
        await this.changes.until(() => this.reports !== reports || this.edits !== edits, until);
      }
    } finally {
      const untouched = (tab: vscode.Tab) => !tab.isDirty && (!tab.isActive || tab === inFront);
      await vscode.window.tabGroups.close(borrowed.flatMap((uri) => tabOf(uri) ?? []).filter(untouched), true);
    }
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** The file's document, once that holds what the file does. */
  private async open(uri: vscode.Uri): Promise<Document | undefined> {
    try {
      const text = (await onDisk(uri)).join('\n');
      const document = await vscode.workspace.openTextDocument(uri);
      if (document.isDirty || PROSE.includes(document.languageId)) return undefined;
      const current = await this.changes.until(() => linesOf(document.getText()).join('\n') === text, RELOAD);
      return current ? document : undefined;
    } catch {
      // It is binary, or gone.
      return undefined;
    }
  }

  /** TypeScript's answers for these documents, and for those that the user has open, since a change can break them. */
  private async askDirectly(folder: string, documents: Document[]): Promise<Map<Document, Found[]>> {
    const open = vscode.workspace.textDocuments.filter(({ uri }) => liesIn(folder, uri) && tabOf(uri));
    const asked = [...new Set([...documents, ...open.slice(0, MAX_CHECKED)])].filter(isTypeScript);
    if (asked.length) await vscode.extensions.getExtension('vscode.typescript-language-features')?.activate();
    const answers = new Map<Document, Found[]>();
    const all = asked.map(async (document) => {
      const found = await askTypeScript(document);
      if (found) answers.set(document, found);
    });
    await Promise.race([Promise.all(all), sleep(LOAD, undefined, { ref: false })]);
    return new Map(answers);
  }

  private hasReport(document: Document): boolean {
    return this.reported.get(document) === document.version;
  }

  private async quiet(): Promise<void> {
    for (let seen, end = Date.now() + REPORT; seen !== this.reports && Date.now() < end; await sleep(QUIET))
      seen = this.reports;
  }

  /** A spelling checker reports on any file, so a clean report counts only where something also knows the language. */
  private async understands({ uri }: Document): Promise<boolean> {
    const symbols = vscode.commands.executeCommand<unknown[] | undefined>('vscode.executeDocumentSymbolProvider', uri);
    return !!(await Promise.race([symbols, sleep(RELOAD, undefined, { ref: false })]).catch(() => {}))?.length;
  }

  private async findings(folder: string, direct: Map<Document, Found[]>): Promise<Findings> {
    const uris = [
      ...vscode.languages.getDiagnostics().map(([uri]) => uri),
      ...vscode.workspace.textDocuments.map(({ uri }) => uri),
    ];
    const files = new Map(uris.filter((uri) => liesIn(folder, uri)).map((uri) => [pathOf(uri), uri]));
    const { looked, faults }: Findings = { looked: [], faults: [] };
    for (const [path, uri] of files) {
      const document = documentOf(uri);
      // Its errors are about text that the agent has neither seen nor written.
      if (document?.isDirty) continue;
      const answered = document && direct.get(document);
      const published = vscode.languages
        .getDiagnostics(uri)
        .filter(
          ({ severity, source }) => severity === vscode.DiagnosticSeverity.Error && !(answered && source === 'ts'),
        );
      const found = [...(answered ?? []), ...published.map(foundIn)];
      const kept = found.slice(0, MAX_FAULTS - faults.length);
      const lines = !kept.length ? [] : document ? linesOf(document.getText()) : await onDisk(uri).catch(() => []);
      for (const { line, message, source } of kept)
        faults.push({
          path,
          line,
          message: cut(message, 1000),
          source: cut(source, 100),
          text: cut(lines[line - 1] ?? '', 1000),
        });
      if (!document || kept.length < found.length) continue;
      const reported = this.hasReport(document) && !PROSE.includes(document.languageId) && !isTypeScript(document);
      if (answered || (reported && (found.length || (await this.understands(document))))) looked.push(path);
    }
    return { looked, faults };
  }
}
