// Another maker's extension. It makes the call that is typed as JSON, and shows how that went.
const vscode = require('vscode');

exports.activate = () =>
  vscode.commands.registerCommand('guest.call', async () => {
    const baton = vscode.extensions.getExtension('baton.baton-agents').exports;
    const [method, argument] = JSON.parse(await vscode.window.showInputBox({ prompt: 'The call' }));
    const outcome = await baton[method](argument).catch((error) => error.message);
    void vscode.window.showInformationMessage(`Guest: ${outcome ?? 'done'}`);
  });
