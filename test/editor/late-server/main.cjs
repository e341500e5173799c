// A checker for Python that finds nothing at first, as a spelling checker would, and an error when it is told to.
const vscode = require('vscode');

exports.activate = () => {
  const reports = vscode.languages.createDiagnosticCollection();
  const python = () => vscode.workspace.textDocuments.filter(({ languageId }) => languageId === 'python');
  const report = (found) => python().forEach(({ uri }) => reports.set(uri, found));
  vscode.window.tabGroups.onDidChangeTabs(({ opened }) => opened.length && report([]));
  vscode.commands.registerCommand('late.report', () =>
    report([new vscode.Diagnostic(new vscode.Range(0, 0, 0, 1), 'Late')]),
  );
};
