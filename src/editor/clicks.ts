import * as vscode from 'vscode';

/**
 * The commands that a click on a view's rows runs. While VS Code redraws a view, the rows stay on screen, but it
 * forgets the selection and the arguments of their commands. So each row has a command of its own, which needs neither.
 */
export class Clicks implements vscode.Disposable {
  private readonly commands = new Map<string, vscode.Disposable>();

  constructor(
    private readonly view: string,
    private readonly clicked: (row: string) => unknown,
  ) {}

  on(row: string): vscode.Command {
    const command = `_${this.view}.click ${row}`;
    const run = () => this.clicked(row);
    if (!this.commands.has(row)) this.commands.set(row, vscode.commands.registerCommand(command, run));
    return { command, title: 'Open' };
  }

  /** Releases the commands of all other rows. */
  keep(rows: string[]): void {
    const kept = new Set(rows);
    for (const [row, command] of this.commands) if (!kept.has(row) && this.commands.delete(row)) command.dispose();
  }

  dispose(): void {
    this.keep([]);
  }
}
