import * as vscode from 'vscode';
import { joinLine, readMember, SET_UP } from '../bridge/relay/member';

/** Gives the line that makes another machine join this one's relay. */
export async function addMachine(home: string): Promise<void> {
  const member = readMember(home);
  const [message, detail, action] = member
    ? [
        `Add a machine to ${new URL(member.origin).host}`,
        `Install Baton there, and run this line. Keep it private.\n\n${joinLine(member)}`,
        'Copy line',
      ]
    : ['This machine has joined no relay', SET_UP.replaceAll('`', '"'), 'Join a relay'];
  if (!(await vscode.window.showInformationMessage(message, { modal: true, detail }, action))) return;
  if (!member) return vscode.commands.executeCommand('baton.pair');
  await vscode.env.clipboard.writeText(joinLine(member));
  vscode.window.setStatusBarMessage('$(check) Copied. Run it on the other machine.', 5000);
}
