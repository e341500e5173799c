import fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { Screen } from '../../src/runtime/screen';
import { Sequencer } from '../../src/runtime/sequences';
import { stateOf, Viewer } from '../rig/viewer';

const DESK = { cols: 160, rows: 48 };
const PHONE = { cols: 45, rows: 30 };

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** A screen with a program that notes what it is sent. */
function open(size = { cols: 80, rows: 24 }) {
  const screen = new Screen(size);
  const program = { input: '', sizes: [] };
  screen.program = { write: (data) => (program.input += data), resize: (size) => program.sizes.push(size) };
  return { screen, program };
}

/** Attaches an emulator that parses only when `drain` is called. */
function join(screen, { local = false, size = undefined } = {}) {
  const viewer = new Viewer();
  const queue = [];
  const attachment = screen.attach({
    local,
    size,
    screen: (size, data) => queue.push({ size, data }),
    output: (data) => queue.push({ data }),
  });
  const drain = () => {
    for (const { size, data } of queue.splice(0)) {
      if (size) viewer.terminal.resize(size.cols, size.rows);
      viewer.write(data);
      attachment.parsed(data.length);
    }
    return viewer;
  };
  const settle = () => {
    for (let i = 0; i < 3; i++) {
      drain();
      vi.advanceTimersByTime(50);
    }
    return drain();
  };
  return { ...attachment, queue, drain, settle };
}

const hostState = (screen) => stateOf(screen.emulator.terminal);
const lines = (from, count) => Array.from({ length: count }, (_, i) => `line ${from + i}\r\n`).join('');

describe('a viewer', () => {
  const number = fc.integer({ min: 0, max: 13 });
  const one = (...values) => fc.constantFrom(...values);
  const piece = fc.oneof(
    { weight: 5, arbitrary: one('a', 'word ', 'a much longer run of text', '日本語', '😀', 'ü\u0301', 'lqk', '   ') },
    { weight: 2, arbitrary: one('\r\n', '\n', '\r', '\b', '\t', '\x07', '\x18', '\x85') },
    { weight: 2, arbitrary: fc.tuple(number, one(...'ABCDEFGJKLMPSTXZ@dg')).map(([n, f]) => `\x1b[${n}${f}`) },
    one('\x1b(0lqk\x1b(B', '\x1b)0\x0elqk\x0f', '\x1b[4:3;58;5;99mcurly\x1b[0m'),
    fc.tuple(number, number, one('H', 'r')).map(([a, b, final]) => `\x1b[${a};${b}${final}`),
    one(0, 1, 2, 3, 4, 7, 9, 22, 31, 44, 92, 103, '38;5;9', '48;2;1;2;3').map((n) => `\x1b[${n}m`),
    fc
      .tuple(one('4', '?1', '?7', '?25', '?1000', '?1003', '?1004', '?1006', '?1049', '?2004'), one('h', 'l'))
      .map(([mode, to]) => `\x1b[${mode}${to}`),
    one('7', '8', 'D', 'M', 'H', '=', '>', 'c', '[5 q', '[!p').map((rest) => `\x1b${rest}`),
    one('[c', '[6n', ']11;?\x07', ']0;title\x1b\\', 'P$qm\x1b\\', '_Gi=1\x1b\\', '[1;', ']52;c;', '', '\x1b').map(
      (rest) => `\x1b${rest}`,
    ),
  );

  test('equals the host for any output, cut anywhere, whenever it attaches', () => {
    const cases = [fc.array(piece, { maxLength: 60, size: 'max' }), fc.array(fc.nat()), fc.nat(), fc.boolean()];
    const property = fc.property(...cases, (pieces, cuts, at, local) => {
      const output = pieces.join('');
      const points = [0, ...cuts.map((cut) => cut % (output.length + 1)), output.length].sort((a, b) => a - b);
      const { screen } = open({ cols: 12, rows: 5 });
      const sequencer = new Sequencer();
      let parsed = '';
      let viewer;
      for (const [index, point] of points.entries()) {
        const chunk = output.slice(points[index - 1] ?? 0, point);
        screen.write(chunk);
        parsed += sequencer.push(chunk).all;
        if (index === at % points.length) viewer = join(screen, { local });
      }
      const { terminal, answers } = viewer.settle();
      expect(parsed).toBe(new Sequencer().push(output).all);
      expect(stateOf(terminal)).toEqual(hostState(screen));
      expect(answers).toBe('');
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });

  test('survives erasing up from the last cell, on which xterm throws', () => {
    const { screen } = open();
    const viewer = join(screen);
    screen.write('old\x1b[24;80H\x1b[1J\x1b[Hnew');
    expect([screen.text(), viewer.drain().text]).toEqual(['new', 'new']);
  });

  test('gets all the scrollback if it is local, and a little if not', () => {
    const { screen } = open();
    screen.write(lines(0, 1000));
    expect(join(screen, { local: true }).drain().text).toBe(lines(0, 1000).replaceAll('\r', '').trimEnd());
    expect(join(screen).drain().text).toBe(lines(877, 123).replaceAll('\r', '').trimEnd());
  });

  test('gets the title and the keyboard modes that were set before it came', () => {
    const { screen } = open();
    screen.write('\x1b]0;Fix the build\x07\x1b[>4;2m\x1b[>1u\x1b[>5u\x1b[=3;1u\x1b[<u');
    expect(join(screen).drain().received).toContain('\x1b]2;Fix the build\x07\x1b[>4;2m\x1b[>1u\x1b[1;1H');
  });
});

describe('under a flood', () => {
  test('a stalled viewer is sent one window, holds up nobody, and then jumps to the present', () => {
    const { screen } = open();
    const [stalled, desk] = [join(screen), join(screen, { local: true })];
    for (let i = 0; i < 200; i++) {
      screen.write(lines(i * 200, 200));
      vi.advanceTimersByTime(10);
      desk.drain();
    }
    expect(desk.drain().received).toContain(lines(0, 40_000));
    expect(stalled.queue.reduce((sum, { data }) => sum + data.length, 0)).toBeLessThan(17 * 1024);
    expect(stateOf(stalled.settle().terminal)).toEqual(hostState(screen));
    screen.write('calm');
    expect(stalled.queue).toEqual([{ data: 'calm' }]);
  });

  test('a viewer that is behind gets only screens, at most one in 50 ms', () => {
    const { screen } = open();
    const phone = join(screen);
    screen.write(lines(0, 5000));
    phone.drain();
    const sent = [];
    for (let ms = 0; ms < 1000; ms += 5) {
      screen.write(lines(ms, 100));
      vi.advanceTimersByTime(5);
      sent.push(...phone.queue);
      phone.drain();
    }
    expect(sent.map(({ size }) => size)).toEqual(Array(20).fill(screen.size));
  });

  test('a screen larger than the window is sent once', () => {
    const { screen } = open({ cols: 300, rows: 100 });
    screen.write('x'.repeat(29_000));
    const phone = join(screen);
    screen.write('y');
    vi.advanceTimersByTime(1000);
    expect(phone.queue.slice(1)).toEqual([{ data: 'y' }]);
  });

  test('an endless sequence is neither kept nor shown', () => {
    const { screen } = open();
    screen.write('before \x1b]0;');
    for (let i = 0; i < 1000; i++) screen.write('x'.repeat(4096));
    expect(screen.sequencer.held.length).toBeLessThan(100_000);
    screen.write('\x1b');
    screen.write('\\after');
    expect(screen.text()).toBe('before after');
  });

  test('endless combining marks do not pile up in a cell', () => {
    const { screen } = open();
    screen.write('e');
    for (let i = 0; i < 200; i++) screen.write('\u0301'.repeat(i % 2 ? 1 : 2000));
    expect(screen.text().length).toBeLessThan(100);
  });

  test('a huge repeat count is capped', () => {
    const { screen } = open();
    const viewer = join(screen);
    screen.write('x\x1b[2000000000b\x1b[2000000000L');
    expect(viewer.drain().received).toContain('x\x1b[9999b\x1b[9999L');
  });
});

describe('queries', () => {
  test.each([
    ['\x1b[c', '\x1b[?1;2c'],
    ['\x1b[>c', '\x1b[>0;276;0c'],
    ['\x1b[5n', '\x1b[0n'],
    ['\x1b[6n', '\x1b[1;1R'],
    ['\x1b[?2026$p', '\x1b[?2026;2$y'],
    ['\x1bP$qr\x1b\\', '\x1bP1$r1;24r\x1b\\'],
    ['\x1b]10;?\x07', '\x1b]10;rgb:d4d4/d4d4/d4d4\x1b\\'],
    ['\x1b]11;?\x1b\\', '\x1b]11;rgb:1e1e/1e1e/1e1e\x1b\\'],
    ...['[?u', '[>q', '[21t', 'Z', ']52;c;aGk=\x07', ']1337;File=:aGk=\x07', '_Ga=q\x1b\\'].map((s) => [
      `\x1b${s}`,
      '',
    ]),
    ['\x05\x9b', ''],
  ])('%j is answered with %j and reaches no viewer', (query, answer) => {
    const { screen, program } = open();
    const viewers = [join(screen), join(screen, { local: true })];
    for (const viewer of viewers) viewer.drain();
    for (const char of query) screen.write(char);
    expect(program.input).toBe(answer);
    expect(viewers.flatMap(({ queue }) => queue)).toEqual([]);
  });
});

describe('the size', () => {
  test('stays when a phone looks on, follows the keys, and returns when the phone leaves', () => {
    const { screen, program } = open();
    const desk = join(screen, { local: true, size: DESK });
    const phone = join(screen, { size: PHONE });
    phone.resize({ cols: 45, rows: 15 });
    phone.resize(PHONE);
    phone.input('\x1b[I\x1b[<64;3;4M\x1b[M !!\x1b[O', PHONE);
    expect(program.sizes).toEqual([DESK]);
    phone.input('a', PHONE);
    desk.resize(DESK);
    expect(screen.size).toEqual(PHONE);
    desk.input('\x1b[A', DESK);
    phone.input('\x1b', PHONE);
    phone.detach();
    phone.input('late', PHONE);
    expect(program.sizes).toEqual([DESK, PHONE, DESK, PHONE, DESK]);
    expect(program.input).toBe('\x1b[I\x1b[<64;3;4M\x1b[M !!\x1b[Oa\x1b[A\x1b');
    expect(stateOf(desk.settle().terminal)).toEqual(hostState(screen));
  });

  test('is not taken by a viewer without one, and only real keys count as keys', () => {
    const { screen } = open();
    screen.onKey = vi.fn();
    join(screen, { size: DESK });
    const onlooker = join(screen);
    onlooker.input('\x1b[I');
    onlooker.input('a');
    expect(screen.size).toEqual(DESK);
    expect(screen.onKey).toHaveBeenCalledOnce();
  });

  test('repaints for the others, but not for the desk that is dragging it', () => {
    const { screen } = open();
    const [desk, phone] = [join(screen, { local: true, size: DESK }), join(screen)];
    screen.write(`${'long '.repeat(60)}\r\n$ `);
    desk.drain();
    desk.resize(PHONE);
    expect(desk.queue).toEqual([{ size: PHONE, data: '' }]);
    for (const viewer of [desk, phone]) expect(stateOf(viewer.settle().terminal)).toEqual(hostState(screen));
  });
});

test('rows can leave out faint text', () => {
  const { screen } = open({ cols: 30, rows: 2 });
  screen.write('> \x1b[2mTry 日本\x1b[0m 語!');
  expect(screen.rows()).toEqual(['> Try 日本 語!', '']);
  expect(screen.rows({ skipDim: true })).toEqual([`>${' '.repeat(10)}語!`, '']);
  expect(screen.cursor).toEqual({ x: 14, y: 0 });
});

test('a reset turns the modes off and moves the text to the scrollback', () => {
  const { screen } = open();
  const viewer = join(screen, { local: true });
  screen.write('first\r\nlast\x1b[?1049;1003;1006;2004;1h\x1b[?25l\x1b[2;5r\x1b[41m\x1b(0vim\x1b]0;cut short');
  screen.reset();
  screen.write('next');
  const fresh = open().screen;
  fresh.write('next');
  expect(hostState(screen)).toEqual(hostState(fresh));
  expect(viewer.drain().text).toBe('first\nlast\nnext');
});
