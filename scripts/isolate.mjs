// Runs a command with no way out but loopback. On Linux that is a network namespace of its own.
import { spawnSync } from 'node:child_process';

const command = process.argv.slice(2);
const user = process.getuid?.() === 0 ? [] : ['--map-root-user'];
const inside = 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && BATON_ISOLATED=1 exec "$@"';
const [file, ...args] =
  process.platform === 'linux' ? ['unshare', '--net', ...user, 'sh', '-c', inside, 'sh', ...command] : command;

const { status, error } = spawnSync(file, args, { stdio: 'inherit' });
if (error) console.error(`Could not run ${file}: ${error.message}`);
process.exit(status ?? 1);
