import { useEffect, useMemo, useState } from 'preact/hooks';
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
