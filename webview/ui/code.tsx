import { useEffect, useMemo, useState } from 'preact/hooks';
import type { Diff } from '../../src/protocol/overview';
import { reveal } from '../../src/protocol/text';
import { Icon } from './icon';
import { onDemand } from './on-demand';
import { useSurface } from './surface';

const highlighter = onDemand(() => import('./highlight'));

/** Plain HTTP has no clipboard API, but the older command still works there. */
async function copy(text: string): Promise<void> {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  const area = document.createElement('textarea');
  Object.assign(area, { value: text, readOnly: true, className: 'unseen' });
  document.body.append(area);
  area.select();
  const copied = document.execCommand('copy');
  area.remove();
  if (!copied) throw new Error('The browser refused.');
}

export function Copy({ text, label }: { text: string; label: string }) {
  const { Button } = useSurface();
  const [outcome, setOutcome] = useState<string>();
  useEffect(() => {
    if (!outcome) return;
    const timer = setTimeout(() => setOutcome(undefined), 2000);
    return () => clearTimeout(timer);
  }, [outcome]);
  const onClick = () =>
    copy(text).then(
      () => setOutcome('Copied'),
      () => setOutcome('Select the text to copy it'),
    );
  return (
    <>
      <small role="status">{outcome}</small>
      <Button kind="quiet" label={label} onClick={onClick}>
        <Icon name="copy" />
      </Button>
    </>
  );
}

export function CodeBlock({ text, language }: { text: string; language?: string }) {
  return (
    <figure class="code">
      <figcaption>
        <span>{language}</span>
        <Copy text={text} label="Copy code" />
      </figcaption>
      <pre tabIndex={0}>{language ? <Highlighted text={text} language={language} /> : text}</pre>
    </figure>
  );
}

function Highlighted({ text, language }: { text: string; language: string }) {
  const highlight = highlighter.use()?.highlight;
  return useMemo(() => <>{highlight?.(text, language) ?? text}</>, [highlight, text, language]);
}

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
        <span>{reveal(diff.path)}</span>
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
