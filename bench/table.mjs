// The results as one Markdown table.

/** A figure at which a measure gave up, so the true one is larger. */
export class AtLeast extends Number {}

const round = (value) =>
  Number(value.toPrecision(value < 1 ? 2 : 3)).toLocaleString('en', { maximumFractionDigits: 5 });
const cell = (value, unit) =>
  value === undefined ? '' : `${value instanceof AtLeast ? 'over ' : ''}${round(value)} ${unit}`;

/** The best of some peers' figures, as a multiple of Baton's. */
function ratio(ours, theirs) {
  const best = Math.min(...theirs.filter((value) => value !== undefined));
  const bound = theirs.some((value) => value instanceof AtLeast && Number(value) === best);
  return Number.isFinite(best) ? `${bound ? 'over ' : ''}${round(Number((best / ours).toPrecision(2)))}×` : '';
}

/** Baton is the first of `products`. Each result has its measure's `spec`, and `figures` in the products' order. */
export function table([, ...peers], results) {
  const groups = [
    ['ttyd / Baton', peers.filter(({ name }) => name.startsWith('ttyd'))],
    ['Best agent remote / Baton', peers.filter(({ name }) => !name.startsWith('ttyd'))],
  ].filter(([, members]) => members.length);
  const head = ['', 'Baton', 'Goal', ...peers.map(({ name }) => name), ...groups.map(([title]) => title)];
  const rows = results.flatMap(({ spec, figures: [ours = {}, ...theirs] }) =>
    Object.entries(ours).map(([key, value]) => {
      const [label, unit, goal] = spec[key];
      const figureOf = (peer) => theirs[peers.indexOf(peer)]?.[key];
      return [
        label,
        cell(value, unit),
        cell(goal, unit) + (value > goal ? ', **missed**' : ''),
        ...peers.map((peer) => cell(figureOf(peer), unit)),
        ...groups.map(([, members]) => ratio(value, members.map(figureOf))),
      ];
    }),
  );
  return [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');
}
