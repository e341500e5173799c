import { onDemand } from './on-demand';

const formatter = onDemand(() => import('./formatted'));

/** Untrusted Markdown. It shows as plain text until the formatter has loaded, and where that fails. */
export function Markdown({ text }: { text: string }) {
  const Formatted = formatter.use()?.Formatted;
  const plain = <p class="plain">{text}</p>;
  return (
    <div class="markdown" dir="auto">
      {Formatted ? <Formatted text={text} plain={plain} /> : plain}
    </div>
  );
}
