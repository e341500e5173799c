import type { Size } from '../../protocol/commands';
import { SCROLLBACK } from '../emulator';
import { unescape } from './control';

/** What tmux knows of the modes, and the sequence that sets each. */
const FLAGS = {
  keypad_cursor_flag: '\x1b[?1h',
  keypad_flag: '\x1b=',
  insert_flag: '\x1b[4h',
  mouse_standard_flag: '\x1b[?1000h',
  mouse_button_flag: '\x1b[?1002h',
  mouse_all_flag: '\x1b[?1003h',
  mouse_sgr_flag: '\x1b[?1006h',
};

const NUMBERS = `pane_pid pane_width pane_height cursor_x cursor_y cursor_flag wrap_flag origin_flag history_size
  alternate_on alternate_saved_x alternate_saved_y scroll_region_upper scroll_region_lower`.split(/\s+/);

const FORMATS = [...NUMBERS, ...Object.keys(FLAGS)];

/** Sent as one line, so that no output comes between them. */
export const CAPTURE = [
  `display -p '${FORMATS.map((name) => `#{${name}}`).join(' ')}'`,
  `capture-pane -p -e -J -S -${SCROLLBACK}`,
  `capture-pane -p -e -J -S -${SCROLLBACK} -E -1`,
  'capture-pane -p -e -J -a -q',
  'capture-pane -p -e -J',
  'capture-pane -p -P -C',
];

/** From the replies to `CAPTURE`: the output that repaints the pane on a fresh terminal of its size. */
export function repaintOf(replies: string[][], inputModes: string): { pid: number; size: Size; data: string } {
  const [[facts = ''] = [], whole = [], history = [], behind = [], visible = [], unfinished = []] = replies;
  const values = facts.split(' ').map(Number);
  const get = (name: string) => values[FORMATS.indexOf(name)] || 0;
  const text = (lines: string[]) => `${lines.map((line) => line.replace(/ +$/, '')).join('\r\n')}\x1b[0m\x0f`;
  const moveTo = (x: number, y: number) => `\x1b[${y + 1};${x + 1}H`;

  let data = text(whole);
  if (get('alternate_on')) {
    data = text([...(get('history_size') ? history : []), ...behind]);
    data += `${moveTo(get('alternate_saved_x'), get('alternate_saved_y'))}\x1b[?1049h\x1b[H${text(visible)}`;
  }
  const top = get('scroll_region_upper');
  data += `\x1b[${top + 1};${get('scroll_region_lower') + 1}r${get('origin_flag') ? '\x1b[?6h' : ''}`;
  data += moveTo(get('cursor_x'), get('cursor_y') - (get('origin_flag') ? top : 0));
  data += (get('cursor_flag') ? '' : '\x1b[?25l') + (get('wrap_flag') ? '' : '\x1b[?7l');
  for (const [flag, sequence] of Object.entries(FLAGS)) if (get(flag)) data += sequence;
  data += inputModes + unescape(Buffer.from(unfinished.join(''))).toString();
  return { pid: get('pane_pid'), size: { cols: get('pane_width'), rows: get('pane_height') }, data };
}
