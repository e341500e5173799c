const CIRCLE = 'M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0';

/** Strokes on a grid of 24. */
const PATHS = {
  alert: `${CIRCLE}M12 7.5v5M12 16.2v.1`,
  archive: 'M3.5 5h17v4h-17zM5 9v10h14V9M10 13h4',
  back: 'M15 5l-7 7 7 7',
  baton: 'M16 3.8a3 3 0 0 1 4.2 4.2L8 20.2A3 3 0 0 1 3.8 16zM13.4 6.4l4.2 4.2M6.4 13.4l4.2 4.2',
  bell: 'M4.5 17h15L18 14v-4a6 6 0 0 0-12 0v4zM10 20.5h4',
  chat: 'M6 4.5h12a2.5 2.5 0 0 1 2.5 2.5v7a2.5 2.5 0 0 1-2.5 2.5h-6l-4.5 4v-4H6A2.5 2.5 0 0 1 3.5 14V7A2.5 2.5 0 0 1 6 4.5z',
  check: 'M5 12.5l4.5 4.5L19 7.5',
  clock: `${CIRCLE}M12 7.5V12l3 2`,
  close: 'M6 6l12 12M18 6L6 18',
  copy: 'M9 9h11v11H9zM5 15H4V4h11v1',
  denied: `${CIRCLE}M5.7 5.7l12.6 12.6`,
  down: 'M12 5v14M6 13l6 6 6-6',
  edit: 'M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5',
  enter: 'M19 6v8H5M9 10l-4 4 4 4',
  erase: 'M9 5h12v14H9l-6.5-7zM12 9.5l5 5M17 9.5l-5 5',
  folder: 'M3.5 5.5h6l2 2.5h9v10.5h-17z',
  forward: 'M9 5l7 7-7 7',
  left: 'M19 12H5M11 6l-6 6 6 6',
  more: 'M4 12a1 1 0 1 0 2 0a1 1 0 1 0-2 0M11 12a1 1 0 1 0 2 0a1 1 0 1 0-2 0M18 12a1 1 0 1 0 2 0a1 1 0 1 0-2 0',
  plus: 'M12 5v14M5 12h14',
  restart: 'M19.5 13A7.5 7.5 0 1 1 17 6.9l2.5 2.1M19.5 4v5h-5',
  right: 'M5 12h14M13 6l6 6-6 6',
  settings: 'M4 7h9M17 7h3M4 17h3M11 17h9M13 7a2 2 0 1 0 4 0a2 2 0 1 0-4 0M7 17a2 2 0 1 0 4 0a2 2 0 1 0-4 0',
  spinner: 'M12 4a8 8 0 1 1-8 8',
  stop: 'M7.5 5.5h9a2 2 0 0 1 2 2v9a2 2 0 0 1-2 2h-9a2 2 0 0 1-2-2v-9a2 2 0 0 1 2-2z',
  terminal: 'M5 7l5 5-5 5M13 17h6',
  thought: 'M12 3.5c.8 5 3.5 7.7 8.5 8.5-5 .8-7.7 3.5-8.5 8.5-.8-5-3.5-7.7-8.5-8.5 5-.8 7.7-3.5 8.5-8.5z',
  trash: 'M4 7h16M9.5 7V4h5v3M6 7l1 13h10l1-13',
  unlocked: 'M5.5 11h13v9h-13zM8.5 11V7.5a3.5 3.5 0 0 1 6.7-1.4',
  up: 'M12 19V5M6 11l6-6 6 6',
};

export type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }) => <Glyph name={name} path={PATHS[name]} />;

/** Draws an icon that only a part loaded on demand has. */
export function Glyph({ name, path }: { name: string; path: string }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={path} />
    </svg>
  );
}
