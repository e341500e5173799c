// A user's systemd, as far as a oneshot unit needs it: it reads the unit's file and runs its commands.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');

const words = (line) =>
  line.match(/"(?:\\.|[^"\\])*"|\S+/g).map((word) => (word[0] === '"' ? JSON.parse(word) : word).replaceAll('%%', '%'));

module.exports = ({ args, state: { active, refuse, env }, save }) => {
  const fail = (message) => (console.error(message), process.exit(1));
  if (refuse || args[0] !== '--user') fail('Failed to connect to bus: No medium found');
  if (args[1] === 'daemon-reload') return;
  const file = `${process.env.HOME}/.config/systemd/user/${args.at(-1)}`;
  if (!fs.existsSync(file)) fail(`No files found for ${args.at(-1)}.`);
  const setting = (key) => words(new RegExp(`^${key}=(.*)`, 'm').exec(fs.readFileSync(file, 'utf8'))[1]);
  const run = (key) => {
    const [program, ...rest] = setting(key).map((word) => word.replaceAll('$$', '$'));
    const own = Object.fromEntries(setting('Environment').map((entry) => entry.split(/=(.*)/s, 2)));
    execFileSync(program, rest, { env: { ...env, ...own }, cwd: '/' });
    save({ active: key === 'ExecStart' });
  };
  if (active && ['disable', 'restart'].includes(args[1])) run('ExecStop');
  if (args[1] === 'restart' || (args[1] === 'enable' && !active)) run('ExecStart');
};
