import type { ComponentChildren } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { Token } from './highlight';
import { Icon } from './icon';
import { onDemand } from './on-demand';
import { useSurface } from './surface';

const highlighter = onDemand(() => import('./highlight'));

/** Lines in a part of a code block. */
const PART = 16;
const NEWLINE = { type: '', value: '\n' };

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
      <pre tabIndex={0}>
        <Lines text={text} language={language} />
      </pre>
    </figure>
  );
}

/** In parts, so that while code streams only its last part is built and laid out again. */
function Lines({ text, language }: { text: string; language: string | undefined }) {
  const module = highlighter.use(Boolean(language));
  const lines = useMemo(
    () => (language && module?.tokensOf(text, language)) || text.split('\n').map((value) => [{ type: '', value }]),
    [module, text, language],
  );
  const part = (start: number) =>
    lines
      .slice(start, start + PART)
      .flatMap((tokens, index) => (start + index + 1 < lines.length ? [...tokens, NEWLINE] : tokens));
  return (
    <>
      {Array.from({ length: Math.ceil(lines.length / PART) }, (_, index) => (
        <Part tokens={part(index * PART)} coloured={module?.coloured} />
      ))}
    </>
  );
}

function Part({ tokens, coloured }: { tokens: Token[]; coloured?: (type: string, text: string) => ComponentChildren }) {
  return useMemo(
    () => <div>{tokens.map(({ type, value }) => coloured?.(type, value) ?? value)}</div>,
    [JSON.stringify(tokens)],
  );
}
