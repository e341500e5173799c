// What the screens for changes, files and commits share.
import type { ComponentChildren, RefObject } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { count } from '../../../src/protocol/count';
import { reveal } from '../../../src/protocol/text';
import { Button } from '../controls';
import { push, route } from '../route';
import './review.css';

const PAGE = 100;

export function sizeOf(bytes: number): string {
  if (bytes < 1000) return count(bytes, 'byte');
  return bytes < 1e6 ? `${Math.round(bytes / 1000)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);
export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));

export const openFile = (path?: string): void => push({ ...route.peek(), page: 'files', path, line: undefined });

/** A file's name, over its folder and what else there is to say. */
export function FileName({ path, children }: { path: string; children?: ComponentChildren }) {
  return (
    <span class="row-text file-name">
      <b>{reveal(nameOf(path))}</b>{' '}
      <small>
        {children} {parentOf(path) && <span class="line path">{`\u200e${reveal(parentOf(path))}\u200e`}</span>}
      </small>
    </span>
  );
}

/** Becomes true, for good, once the element is within a screen of what its `.reading` pane shows. */
export function useNear(element: RefObject<Element | null>, already = false): boolean {
  const [near, setNear] = useState(already);
  useEffect(() => {
    if (near || !element.current) return undefined;
    // Of several that come near at once, each is drawn in a task of its own.
    const draw = () => setTimeout(() => setNear(true));
    const observer = new IntersectionObserver((all) => all.some((each) => each.isIntersecting) && draw(), {
      root: element.current.closest('.reading'),
      rootMargin: '100%',
    });
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [near]);
  return near;
}

/** Draws a long list a page at a time, as its end comes near. */
export function Paged<T>({ items, draw }: { items: T[]; draw(item: T): ComponentChildren }) {
  const [shown, setShown] = useState(PAGE);
  return (
    <>
      {items.slice(0, shown).map(draw)}
      {items.length > shown && <End key={shown} onNear={() => setShown(shown + PAGE)} />}
    </>
  );
}

function End({ onNear }: { onNear(): void }) {
  const element = useRef<HTMLDivElement>(null);
  const near = useNear(element);
  useEffect(() => void (near && onNear()), [near]);
  return (
    <div ref={element} class="withheld">
      <Button kind="quiet" onClick={onNear}>
        Show more
      </Button>
    </div>
  );
}

interface SegmentsProps<T> {
  label: string;
  options: [value: T, label: string][];
  value: T;
  onChange(value: T): void;
}

export function Segments<T>({ label, options, value, onChange }: SegmentsProps<T>) {
  return (
    <div class="segments" role="group" aria-label={label}>
      {options.map(([each, text]) => (
        <button type="button" aria-pressed={each === value} onClick={() => onChange(each)}>
          {text}
        </button>
      ))}
    </div>
  );
}

/** Bytes that a browser may or may not be able to draw. An SVG in an `img` runs no script and loads nothing. */
export function Picture({ source, alt }: { source: string; alt: string }) {
  const [broken, setBroken] = useState<string>();
  if (broken === source) return <span class="note withheld">This browser cannot show the image.</span>;
  return <img class="file-image" src={source} alt={alt} onError={() => setBroken(source)} />;
}
