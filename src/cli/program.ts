import { Argument, Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { BUILD } from '../protocol/build';
import { messageOf } from '../protocol/errors';
import { plain } from '../protocol/text';
import { ROUTE_NAMES, RUNTIMES } from '../protocol/overview';
import { errorCode } from '../system/files';
import * as agents from './agents';
import { answer } from './answer';
import { addChanges } from './changes';
import { disconnect } from './connection';
import { history } from './history';
import * as host from './host';
import * as links from './links';
import { Misuse, note } from './output';
import * as phones from './phones';
import * as prompts from './prompts';
import { installService, leave, uninstallService } from './service';
import { addPublishing } from './publish';
import * as sessions from './sessions';
import { show } from './show';
import * as worktrees from './worktrees';

const FAILED = 1;
const MISUSED = 2;

const EXAMPLES = `
Examples:
  baton run claude                   start Claude Code here; Ctrl-] detaches
  baton pair --route tailscale       carry on from a phone, anywhere
  baton send api "run the tests"     prompt the session named api

<id> is a session's id or name. Add --json for output that a script can read.`;

const SETTINGS = `
A value is JSON, or else text. With no key, every setting is printed.

Examples:
  baton config keepAwake never
  baton config agents.claude.args '["--model", "sonnet"]'`;

export async function runProgram(): Promise<void> {
  // A reader such as `head` may leave early, and a terminal may close.
  process.stdout.on('error', (error) => process.exit(errorCode(error) === 'EPIPE' ? 0 : FAILED));
  const program = new Command('baton')
    .description('Run coding agents, and carry them between desk and phone.')
    .version(BUILD.version, '-V, --version', 'print the version')
    .helpOption('-h, --help', 'show this help')
    .configureHelp({ subcommandTerm: (command) => `${command.name()} ${command.usage().replace(/\[options\] ?/, '')}` })
    .configureOutput({ outputError: (text, write) => write(plain(text).replace(/^error:/, 'baton:')) })
    .showHelpAfterError('Add --help to see how it is used.')
    .addHelpText('after', EXAMPLES)
    .exitOverride();
  for (const add of [
    addSessions,
    addDriving,
    addChanges,
    addPublishing,
    addWorktrees,
    addAgents,
    addPhones,
    addRelay,
    addHost,
  ])
    add(program);
  program.commandsGroup('Help:').helpCommand('help [command]', "show a command's help");
  try {
    await program.parseAsync(process.argv.slice(2), { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) note(`baton: ${messageOf(error)}`);
    if (error instanceof CommanderError) process.exitCode = error.exitCode && MISUSED;
    else process.exitCode = error instanceof Misuse ? MISUSED : FAILED;
  } finally {
    // The process then ends by itself, once a pipe has taken all of the output.
    disconnect();
  }
}

const command = (parent: Command, usage: string, description: string, isDefault = false) =>
  parent.command(usage, { isDefault }).description(description).option('--json', 'print JSON');

function addSessions(program: Command): void {
  const detach = ['-d, --detach', 'print its id and leave it in the background'] as const;
  program.commandsGroup('Sessions:');
  command(program, 'run <agent> [args...]', 'start an agent, such as claude or codex, and attach')
    .usage('[options] <agent> [-- args...]')
    .option('--cwd <folder>', 'where it works (default: here)')
    .option('--name <name>', 'what to call the session')
    .option('--worktree', 'in a git worktree and branch of its own')
    .option('--no-worktree', 'in the folder itself, whatever the config says')
    .option('--model <model>', 'for this session only; `baton set <agent>` lists the choices')
    .option('--effort <effort>', 'how hard the model thinks')
    .option('--mode <mode>', 'what it may do without asking')
    .option('--plan', 'start in plan mode')
    .option('--remote-control', "switch on the maker's own remote control too")
    .option('--profile <name>', 'one of the profiles in the config')
    .addOption(new Option('--runtime <runtime>', "tmux outlives the host (default: the config's)").choices(RUNTIMES))
    .option('--join <url>', 'use a server of yours; its password goes in BATON_JOIN_PASSWORD')
    .addOption(new Option('--qr', 'first show a QR code that opens it on a phone').conflicts('json'))
    .option(...detach)
    .showHelpAfterError("The agent's own options go after --, as in `baton run claude -- --continue`.")
    .action(sessions.run);
  command(program, 'list', 'list the sessions').option('--all', 'include archived ones').action(sessions.list);
  program.command('attach <id>').description('open its terminal here; Ctrl-] detaches').action(sessions.attach);
  command(program, 'resume [id]', 'take up an ended session or a past conversation')
    .option('--all', 'every session that was cut off, as by a reboot')
    .option(...detach)
    .action(sessions.resume);
  command(program, 'switch <id> <agent>', 'stop it, and continue its work with another agent')
    .option('--profile <name>', 'one of the profiles in the config')
    .option(...detach)
    .action(worktrees.switchAgent);
  command(program, 'history [text...]', "list or search the agents' past conversations")
    .option('--cwd <folder>', 'only those in this folder')
    .option('--limit <count>', 'only the newest ones', parseCount)
    .action(history);
  command(program, 'kill <id>', 'stop its agent').action(sessions.kill);
  command(program, 'rename <id> <name>', 'give it another name').action(sessions.rename);
  command(program, 'archive <id>', 'stop it and put it out of sight')
    .option('--undo', 'bring it back')
    .action(sessions.archive);
  command(program, 'remove <id>', 'stop it and forget it').action(sessions.remove);
}

function addDriving(program: Command): void {
  program.commandsGroup('Read and drive a session:');
  command(program, 'show [id]', 'print its conversation and open requests')
    .option('--all', 'all of it, not only the newest page')
    .option('--file <transcript>', "read an agent's transcript file instead")
    .addOption(new Option('--screen', 'print its terminal as text').conflicts(['all', 'file']))
    .action(show);
  command(program, 'send <id> <text...>', 'send a prompt; - reads standard input')
    .option('--file <path>', 'attach an image or another file; may be repeated', (path, all: string[] = []) => [
      ...all,
      path,
    ])
    .option('--at <time>', 'send it later: reset, 90m, 18:30, or a date with a time')
    .addOption(new Option('--now', 'put it first, and steer the running turn where the agent can').conflicts('at'))
    .action(prompts.send);
  command(program, 'cancel <id> <prompt>', 'take a waiting prompt back').action(prompts.cancel);
  command(program, 'set <id> [setting] [value]', 'print or change its model, effort or mode').action(agents.set);
  command(program, 'handover <id>', "move it to the agent's own UI, or back")
    .addArgument(new Argument('<to>').choices(['terminal', 'chat']))
    .action(sessions.handOver);
  command(program, 'interrupt <id>', 'interrupt the running turn').action(sessions.interrupt);
  command(program, 'answer <id> <request> <answer...>', 'allow, deny, or answer questions')
    .option('-m, --message <reason>', 'with deny: tell the agent why')
    .addHelpText('after', '\n`baton show <id>` lists the open requests and the answers that each takes.')
    .action(answer);
}

function addWorktrees(program: Command): void {
  program.commandsGroup('Worktrees, from `baton run --worktree`:');
  command(program, 'unmerged <id>', 'list the work that only its worktree has').action(worktrees.status);
  command(program, 'merge <id>', 'commit its work, and merge it back')
    .option('-m, --message <message>', "for the commit (default: the session's title)")
    .option('--hand-over', 'on a conflict, ask the agent to resolve it')
    .action(worktrees.merge);
  command(program, 'discard <id>', 'delete its worktree and branch')
    .option('--confirm <mark>', 'the mark that came with the list of what is lost')
    .action(worktrees.discard);
  command(program, 'worktree-setup [command]', "print or set what runs in this folder's new worktrees")
    .option('--unset', 'run nothing')
    .action(worktrees.setUp);
}

function addAgents(program: Command): void {
  const detach = ['-d, --detach', "print its session's id and leave it in the background"] as const;
  const project = ['--project [folder]', 'for one project (default: this one), and not for all'] as const;
  program.commandsGroup('Agents:');
  command(program, 'doctor [agent]', 'check the agents and the routes, or one agent in full').action(agents.doctor);
  command(program, 'install <agent>', "install it with its maker's command")
    .option(...detach)
    .action((agent, options) => agents.setUp('install', agent, options));
  command(program, 'signin <agent>', "sign in with its maker's command")
    .option(...detach)
    .action((agent, options) => agents.setUp('signIn', agent, options));
  const hooks = program.command('hooks').description('get the approvals of agents that you start by hand');
  command(hooks, 'install', "add Baton's hook to the agent's settings")
    .option(...project)
    .action((options) => agents.hooks(true, options));
  command(hooks, 'uninstall', "remove Baton's hook, and nothing else")
    .option(...project)
    .action((options) => agents.hooks(false, options));
}

function addPhones(program: Command): void {
  program.commandsGroup('Phones and browsers:');
  const route = new Option('--route <route>', 'how the device reaches this machine (default: as last time)');
  command(program, 'pair [id]', 'show a QR code that pairs a phone')
    .addOption(route.choices(ROUTE_NAMES))
    .option('--url <https-url>', 'your own HTTPS address that forwards to Baton')
    .addOption(new Option('--stop', 'stop sharing instead').conflicts(['route', 'url']))
    .action(phones.pair);
  command(program, 'open [id]', "open Baton in this machine's browser").action(phones.open);
  command(program, 'devices', 'list the paired devices').action(phones.devices);
  command(program, 'revoke [device]', 'unpair a device, or --all')
    .option('--all', 'every device')
    .action(phones.revoke);
  command(program, 'link [invitation]', 'let agents on two machines message each other: invite, or accept')
    .addOption(route)
    .option('--url <https-url>', 'your own HTTPS address that forwards to Baton')
    .action(links.link);
  command(program, 'links', 'list the linked machines').action(links.links);
  command(program, 'unlink <machine>', 'end a link').action(links.unlink);
  command(program, 'push-test [device]', 'send a test notification, and say what is wrong').action(phones.pushTest);
}

function addRelay(program: Command): void {
  const relay = program.command('relay').description('reach all your machines through a server of your own');
  const dir = ['--dir <folder>', "the relay's folder", '.'] as const;
  const load = () => import('./relay');
  command(relay, 'init <domain> [nodes...]', "write a relay's files; name private addresses for a cluster")
    .requiredOption(dir[0], dir[1])
    .action(async (domain, nodes, options) => (await load()).init(domain, nodes, options));
  command(relay, 'run', 'run nats-server and caddy from the PATH')
    .option(...dir)
    .action(async (options) => (await load()).run(options));
  command(relay, 'add', 'print the line that adds a machine')
    .option(dir[0], `${dir[1]} (default: the relay that this machine has joined)`)
    .action(async (options) => (await load()).add(options));
  command(relay, 'join <invite>', 'dial out to a relay, and show a QR code; - reads standard input')
    .option('--service', 'also run `baton service install`')
    .option('--no-service', 'do not offer that')
    .action(async (invite, options) => (await load()).join(invite, options));
  command(relay, 'rekey', "replace the phones' key to the relay; they stay paired")
    .option(...dir)
    .option('--machines', "the machines' too; each must join again")
    .action(async (options) => (await load()).rekey(options));
}

function addHost(program: Command): void {
  const port = ['--port <number>', 'the port for phones and browsers, from now on', parsePort] as const;
  program.commandsGroup('The host:');
  command(program, 'start', 'start it; other commands do so when needed')
    .option(...port)
    .action(host.start);
  command(program, 'stop', 'stop it, and end its sessions').action(host.stop);
  command(program, 'restart', 'stop it and start it again')
    .option(...port)
    .action(host.restart);
  command(program, 'status', 'say whether it runs, and where').action(host.status);
  command(program, 'logs', 'print its log').option('-f, --follow', 'keep printing new lines').action(host.logs);
  command(program, 'config [key] [value]', 'print or change its settings')
    .option('--unset', "restore the key's default")
    .addHelpText('after', SETTINGS)
    .action(host.config);
  const service = program.command('service').description('keep it running with no editor, from boot or login');
  command(service, 'install', 'set it up under systemd, launchd or Windows; needs no root').action(installService);
  command(service, 'uninstall', 'remove the service; sessions and data stay').action(uninstallService);
  service.command('leave', { hidden: true }).action(leave);
  const projects = program.command('projects').description('list, add or remove the folders for sessions');
  command(projects, 'list', 'list the folders in which a phone may start sessions', true).action(host.listProjects);
  command(projects, 'add [folder]', 'add a folder (default: this one)').action((folder = '.', options) =>
    host.changeProjects('addProject', folder, options),
  );
  command(projects, 'remove <folder>', 'take a folder off the list').action((folder, options) =>
    host.changeProjects('removeProject', folder, options),
  );
}

function parseCount(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('A count is a number from 1 up.');
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 65535) return Number(text);
  throw new InvalidArgumentError('A port is a number from 1 to 65535.');
}
