import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

/** How long programs get to end by themselves after the hang-up, in milliseconds. */
const GRACE = 2000;
const POLL = 25;

interface Process {
  pid: number;
  parent: number;
  /** The leader of its session, or of its group where the system does not tell. An orphan keeps it. */
  leader: number;
  /** Tells it from a later process that has the same id. */
  started: string;
}

const run = promisify(execFile);

export const systemProgram = (name: string): string =>
  path.join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', name);

/** Ends `root`, which leads a terminal's session, and all that it started: a hang-up first, then a kill. */
export async function endTree(root: number, { spareRoot = false } = {}): Promise<void> {
  if (process.platform === 'win32') {
    // It fails if the program has ended meanwhile.
    await run(systemProgram('taskkill.exe'), ['/pid', String(root), '/t', '/f'], { windowsHide: true }).catch(() => {});
    return;
  }
  const known = new Map<number, string>();
  const survivors = async () => {
    const all = await listProcesses();
    const tree = new Set(all.filter((p) => p.leader === root || known.get(p.pid) === p.started));
    for (const member of tree) {
      known.set(member.pid, member.started);
      for (const p of all) if (p.parent === member.pid) tree.add(p);
    }
    return [...tree].filter(({ pid }) => !spareRoot || pid !== root);
  };
  // A stopped job sees the hang-up only once it runs again.
  signal(await survivors(), 'SIGHUP', 'SIGCONT');
  const deadline = Date.now() + GRACE;
  // Nothing ends a process of another user or one that is stuck in the kernel, so the killing has an end too.
  while (Date.now() < deadline + GRACE) {
    await sleep(POLL);
    const left = await survivors();
    if (!left.length) return;
    if (Date.now() > deadline) signal(left, 'SIGKILL');
  }
}

function signal(processes: Process[], ...signals: NodeJS.Signals[]): void {
  for (const { pid } of processes) {
    try {
      for (const name of signals) process.kill(pid, name);
    } catch {
      // It has ended, or it is not ours to end.
    }
  }
}

/** Every live process. Linux may have no `ps`, and macOS has no /proc. */
async function listProcesses(): Promise<Process[]> {
  const rows =
    process.platform === 'linux'
      ? fs.readdirSync('/proc').flatMap(readStat)
      : (await run('/bin/ps', ['-A', '-o', 'pid=,stat=,ppid=,pgid=,lstart='])).stdout
          .trim()
          .split('\n')
          .map((line) => line.trim().split(/\s+/));
  return rows.flatMap(([pid, state, parent, leader, ...started]) =>
    state?.startsWith('Z')
      ? []
      : { pid: Number(pid), parent: Number(parent), leader: Number(leader), started: started.join(' ') },
  );
}

function readStat(pid: string): (string | undefined)[][] {
  if (!/^\d+$/.test(pid)) return [];
  try {
    const stat = fs.readFileSync(`/proc/${pid}/stat`, 'latin1');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return [[pid, fields[0], fields[1], fields[3], fields[19]]];
  } catch {
    return [];
  }
}
