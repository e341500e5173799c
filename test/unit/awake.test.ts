import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { holdFor, SleepWatch } from '../../src/sessions/sleep';
import { Awake } from '../../src/system/awake';
import { standIn } from '../rig/stand-in';

const MINUTE = 60_000;

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval'] }));
afterEach(() => vi.useRealTimers());

function machine(platform, name) {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), 'baton-awake-'));
  const program = standIn(`${root}/bin`, name, 'inhibitor');
  const log = [];
  const awake = new Awake((line) => log.push(line), { PATH: `${root}/bin` }, { platform, supplies: `${root}/power` });
  /** Waits for real processes, and leaves the clock where it is. */
  const until = async (holds) => {
    while (!holds(program.running().map(({ args }) => args.join(' ')))) await sleep(10);
  };
  const runs = (text) => until((all) => all.length === 1 && all[0].includes(text));
  const rests = () => until((all) => !all.length);
  onTestFinished(async () => {
    awake.close();
    await rests();
    fs.rmSync(root, { recursive: true });
  });
  const supply = (name, facts) => {
    fs.mkdirSync(`${root}/power/${name}`, { recursive: true });
    for (const [file, text] of Object.entries(facts)) fs.writeFileSync(`${root}/power/${name}/${file}`, `${text}\n`);
  };
  return { awake, program, log, until, runs, rests, supply };
}

describe('keeping awake', { timeout: 30_000 }, () => {
  test('on macOS, it lasts across turns and a minute beyond, and then leaves no timer', async () => {
    const { awake, program, runs, rests } = machine('darwin', 'caffeinate');
    for (const hold of ['always', 'never', 'always', 'on mains']) awake.hold(hold);
    await runs('-i');
    vi.advanceTimersByTime(MINUTE);
    await runs('-s');
    awake.hold('never');
    await rests();
    expect([program.calls().length, vi.getTimerCount()]).toEqual([2, 0]);
  });

  test('on Windows, the script itself watches the power', async () => {
    const { awake, program, runs } = machine('win32', 'powershell.exe');
    awake.hold('on mains');
    await runs('-EncodedCommand');
    const script = Buffer.from(program.calls()[0].args.at(-1), 'base64').toString('utf16le');
    expect(script).toMatch(/PowerLineStatus.*SetThreadExecutionState/s);
  });

  test('on Linux, sharing holds only on mains power, and work on battery too', async () => {
    const { awake, program, runs, rests, supply } = machine('linux', 'systemd-inhibit');
    supply('mouse', { type: 'Battery', scope: 'Device', status: 'Discharging' });
    awake.hold('on mains');
    await runs('shared with a phone');
    supply('BAT0', { type: 'Battery', status: 'Discharging' });
    vi.advanceTimersByTime(MINUTE);
    await rests();
    awake.hold('always');
    await runs('is working');
    expect([program.calls().length, vi.getTimerCount()]).toEqual([2, 0]);
  });

  test('where blocking sleep is denied, it blocks idling', async () => {
    const { awake, program, log, runs } = machine('linux', 'systemd-inhibit');
    program.set({ refuse: '--what=idle:sleep' });
    awake.hold('always');
    await runs('--what=idle ');
    expect(log).toEqual([]);
  });

  test('a missing program is logged once', () => {
    const { awake, log } = machine('linux', 'other');
    for (const hold of ['on mains', 'always']) awake.hold(hold);
    expect(log).toEqual([expect.stringContaining('systemd-inhibit: it is not installed')]);
  });
});

test.for([
  ['working', null, 'working', 'always'],
  ['working', 'url', 'never', 'never'],
  ['needs-you', 'url', 'shared', 'on mains'],
  ['idle', 'url', 'working', 'never'],
  ['idle', null, 'shared', 'never'],
  ['idle', 'lan', 'shared', 'never'],
  ['exited', 'url', 'shared', 'never'],
])('a session that is %s, with the route %s and the setting %s, holds %s', ([status, route, setting, hold]) => {
  const overview = { sessions: [{ status }], sharing: route && { route }, devices: [{ route: 'url' }] };
  expect(holdFor(overview, setting)).toBe(hold);
});

test('a linked machine is no phone to stay awake for', () => {
  const devices = [{ route: 'url', peer: true }];
  expect(holdFor({ sessions: [{ status: 'idle' }], sharing: { route: 'url' }, devices }, 'shared')).toBe('never');
});

describe('a turn during which the machine slept', () => {
  function watching() {
    const clock = { now: 0, failed: true, asked: 0 };
    const watch = new SleepWatch(
      () => ++clock.asked && clock.failed,
      () => clock.now,
    );
    const show = (status, turn = null) => watch.update({ sessions: [{ id: 's', status, turn }] });
    const tick = (ms) => {
      clock.now += ms;
      vi.advanceTimersByTime(10_000);
    };
    return { clock, show, tick };
  }

  test('is not a long turn, nor one that waited for the user, nor the next one', () => {
    const { clock, show, tick } = watching();
    show('working', 'a');
    for (let count = 0; count < 100; count++) tick(10_000);
    show('needs-you', 'a');
    expect(vi.getTimerCount()).toBe(0);
    tick(60 * MINUTE);
    show('idle');
    show('working', 'b');
    tick(60 * MINUTE);
    show('working', 'c');
    show('idle');
    expect(clock.asked).toBe(0);
  });

  test('is noticed before the next tick, and followed until its error comes', () => {
    const { clock, show } = watching();
    show('working', 'a');
    Object.assign(clock, { now: 60 * MINUTE, failed: false });
    show('idle');
    clock.failed = true;
    show('idle');
    show('idle');
    expect(clock.asked).toBe(2);
  });
});
