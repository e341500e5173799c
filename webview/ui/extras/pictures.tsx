import { useEffect, useRef, useState } from 'preact/hooks';
import type { Item } from '../../../src/protocol/timeline';
import { Failure, useAction } from '../action';
import { Icon } from '../icon';
import { useSurface } from '../surface';
import { Sign, Tap } from './parts';

const SHOWN = /^image\/(png|jpeg|gif|webp)$/;

/** An item's images, whose data is read once they come into view. */
export function Pictures({ session, item: { id, cursor, images = [] } }: { session: string; item: Item }) {
  const { client } = useSurface();
  const { run, error } = useAction();
  const [loaded, setLoaded] = useState<Item['images']>();
  const [enlarged, enlarge] = useState<string>();
  const first = useRef<HTMLSpanElement>(null);
  const online = client.link.value.state === 'online';

  useEffect(() => {
    if (!first.current || cursor === undefined || loaded || !online) return undefined;
    const observer = new IntersectionObserver((entries) => {
      if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
      observer.disconnect();
      run(async () => setLoaded((await client.call('item', { session, item: id, cursor })).images));
    });
    observer.observe(first.current);
    return () => observer.disconnect();
  }, [session, cursor, online]);

  return (
    <>
      {(loaded ?? images).map(({ mime, data }, index) => {
        const source = data && SHOWN.test(mime) && `data:${mime};base64,${data}`;
        return source ? (
          <Tap class="picture" onClick={() => enlarge(source)}>
            <img src={source} alt={`Image ${index + 1}`} />
          </Tap>
        ) : (
          <span class="picture missing" ref={index ? undefined : first}>
            <Sign name="photo" />
            {loaded && <small>Cannot be shown</small>}
          </span>
        );
      })}
      <Failure error={error} />
      {enlarged && (
        <dialog
          class="enlarged"
          aria-label="Image"
          ref={(dialog) => void (dialog?.open || queueMicrotask(() => dialog?.showModal()))}
          onClose={() => enlarge(undefined)}
          onClick={({ currentTarget }) => currentTarget.close()}
        >
          <img src={enlarged} alt="" />
          <button type="button" class="remove" aria-label="Close">
            <Icon name="close" />
          </button>
        </dialog>
      )}
    </>
  );
}
