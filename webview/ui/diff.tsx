import { useState } from 'preact/hooks';
import type { Diff } from '../../src/protocol/overview';
import { reveal } from '../../src/protocol/text';
import { FileLink } from './file-link';
import { useSurface } from './surface';

const linesOf = ({ patch }: Diff) => patch.replace(/\r?\n$/, '').split(/\r?\n/);
const LINE_CLASSES: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk' };

export function DiffStat({ diff }: { diff: Diff }) {
  const lines = linesOf(diff);
  const count = (sign: string) => lines.filter((line) => line[0] === sign).length;
  return (
    <span class="stat">
      <ins>+{count('+')}</ins> <del>−{count('-')}</del>
    </span>
  );
}

/** With `preview`, only that many lines show until the user asks for the rest. */
export function DiffView({ diff, preview = Infinity }: { diff: Diff; preview?: number }) {
  const { Button } = useSurface();
  const [whole, setWhole] = useState(false);
  const lines = linesOf(diff);
  const shown = whole || lines.length <= preview + 2 ? lines : lines.slice(0, preview);
  return (
    <figure class="code diff">
      <figcaption>
        <span>
          <FileLink path={diff.path.split(', ')[0] ?? ''} line={Number(/^@@ \S+ \+(\d+)/m.exec(diff.patch)?.[1] ?? 1)}>
            {reveal(diff.path)}
          </FileLink>
        </span>
      </figcaption>
      <pre>
        {shown.map((line) => (
          <div class={LINE_CLASSES[line.charAt(0)]}>{reveal(line) || ' '}</div>
        ))}
      </pre>
      {shown !== lines && (
        <div class="show-all">
          <Button kind="quiet" onClick={() => setWhole(true)}>
            Show {lines.length - shown.length} more lines
          </Button>
        </div>
      )}
    </figure>
  );
}
