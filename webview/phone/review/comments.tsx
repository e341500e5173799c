// Comments on lines. They are stored with the draft from the first letter on, and go to the agent as one prompt.
import { signal, type Signal } from '@preact/signals';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { count } from '../../../src/protocol/count';
import { withoutMentions } from '../../../src/protocol/envelope';
import { reveal } from '../../../src/protocol/text';
import { Failure, useAction } from '../../ui/action';
import { Draft, type LineComment } from '../../ui/draft';
import { Field } from '../../ui/field';
import { Icon } from '../../ui/icon';
import { useSurface } from '../../ui/surface';
import { Button } from '../controls';
import { closeSheet, openSheet, replace, route } from '../route';
import { Sheet } from '../sheet';
import { nameOf } from './parts';

type Place = Omit<LineComment, 'text'>;

const known = new WeakMap<Draft, Comments>();

export class Comments {
  readonly all: Signal<LineComment[]>;
  readonly editing = signal<Place | undefined>(undefined);

  constructor(readonly draft: Draft) {
    this.all = signal(draft.read().comments ?? []);
  }

  /** With the code too, since a later turn may put another line at that number. */
  same(a: Place, b: Place): boolean {
    return a.path === b.path && a.line === b.line && a.old === b.old && a.code === b.code;
  }

  edit(place: Place): void {
    this.editing.value = place;
    openSheet('comment');
  }

  /** An empty text removes the comment. */
  write(place: Place, text: string): void {
    // Another tab may have added some.
    const others = (this.draft.read().comments ?? this.all.peek()).filter((each) => !this.same(each, place));
    const all = text ? [...others, { ...place, text }] : others;
    this.store(all.sort((a, b) => a.path.localeCompare(b.path) || a.line - b.line));
  }

  store(all: LineComment[]): void {
    this.all.value = all;
    this.draft.save({ comments: all.length ? all : undefined });
  }
}

export function useComments(session: string): Comments {
  const draft = Draft.of(useSurface(), session);
  const comments = known.get(draft) ?? new Comments(draft);
  known.set(draft, comments);
  return comments;
}

function promptOf(comments: LineComment[]): string {
  const entry = ({ path, line, old, code, text }: LineComment) => {
    const place = `${path}:${line}${old ? ' (a removed line, by its old number)' : ''}`;
    return `${withoutMentions(code ? `${place}\n> ${code}` : place)}\n${text.trim()}`;
  };
  return [`Please address ${comments.length > 1 ? 'these review comments' : 'this review comment'}.`]
    .concat(comments.map(entry))
    .join('\n\n');
}

/** The way to send the comments, and their sheets. */
export function CommentBar({ comments }: { comments: Comments }) {
  const { client } = useSurface();
  const { run, error } = useAction();
  const { session } = comments.draft;
  const all = comments.all.value.filter(({ text }) => text.trim());
  const [{ sheet }, editing] = [route.value, comments.editing.value];
  const send = async () => {
    const waiting = client.outbox.letters.peek();
    const sent = client.post('prompt', { session, text: promptOf(all) });
    // Unless the outbox has them, they stay here. From then on the chat shows what becomes of them.
    if (client.outbox.letters.peek() === waiting) return sent;
    sent.catch(() => {});
    comments.store([]);
    replace({ session });
  };
  const sendButton = (
    <Button kind="primary" onClick={() => run(send)}>
      Send {count(all.length, 'comment')}
    </Button>
  );
  return (
    <>
      {all.length > 0 && (
        <div class="review-bar">
          <Failure error={error} />
          <Button onClick={() => openSheet('comments')}>List comments</Button>
          {sendButton}
        </div>
      )}
      {sheet === 'comment' && editing && <Editor comments={comments} place={editing} />}
      {sheet === 'comments' && all.length > 0 && (
        <Sheet title="Unsent comments">
          <div class="list">
            {all.map((comment) => (
              <button type="button" class="row" onClick={() => comments.edit(comment)}>
                <span class="row-text">
                  <small class="line">{`${reveal(comment.path)}:${comment.line}`}</small>
                  <span class="line">{comment.text}</span>
                </span>
                <Icon name="forward" />
              </button>
            ))}
          </div>
          <Failure error={error} />
          {sendButton}
        </Sheet>
      )}
    </>
  );
}

function Editor({ comments, place }: { comments: Comments; place: Place }) {
  const input = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => input.current?.focus(), []);
  const text = comments.all.value.find((each) => comments.same(each, place))?.text ?? '';
  const write = (next: string) => comments.write(place, next);
  return (
    <Sheet title={`${reveal(nameOf(place.path))}, ${place.old ? 'removed ' : ''}line ${place.line}`}>
      {place.code && <pre class="block">{reveal(place.code)}</pre>}
      <Field
        label="Comment"
        placeholder="What should change here?"
        value={text}
        inputRef={input}
        onInput={write}
        onSubmit={closeSheet}
      />
      <div class="buttons">
        <Button onClick={() => (write(''), closeSheet())}>Delete</Button>
        <Button kind="primary" onClick={closeSheet}>
          Done
        </Button>
      </div>
    </Sheet>
  );
}
