import { useEffect } from 'preact/hooks';
import { Failure } from '../action';
import type { Composing } from '../composer';
import { Icon } from '../icon';
import { Sign, Tap } from './parts';
import { uploadsOf } from './uploads';

/** The draft's attachments. It also takes the files that are pasted into the text box or dropped on the chat. */
export function Tray({ draft, input, run }: Composing) {
  const uploads = uploadsOf(draft);
  useEffect(() => {
    const ended = new AbortController();
    const { signal } = ended;
    const chat = input.current?.closest<HTMLElement>('.chat');
    const take = (event: Event, data: DataTransfer | null) => {
      const files = [...(data?.files ?? [])];
      chat?.classList.remove('dropping');
      if (!files.length) return;
      event.preventDefault();
      run(async () => uploads.add(files));
    };
    const hover = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      // VS Code would take the drag over, to open the file.
      event.stopPropagation();
      chat?.classList.toggle('dropping', event.type !== 'dragleave');
    };
    // An office program copies a picture of the text along with the text.
    const paste = (event: ClipboardEvent) =>
      event.clipboardData?.types.includes('text/rtf') || take(event, event.clipboardData);
    input.current?.addEventListener('paste', paste, { signal });
    chat?.addEventListener('drop', (event) => take(event, event.dataTransfer), { signal });
    for (const type of ['dragenter', 'dragover', 'dragleave'] as const) chat?.addEventListener(type, hover, { signal });
    return () => ended.abort();
  }, [uploads]);

  const files = draft.files.value;
  if (!files.length) return null;
  const refused = files.find(({ error }) => error);
  return (
    <>
      <ul class="tray" aria-label="Attachments">
        {files.map(({ key, name, id, preview, error }) => (
          <li key={key} class={error && 'refused'}>
            {preview ? (
              <img src={preview} alt={name} />
            ) : (
              <>
                <Sign name="file" />
                <span>{name}</span>
              </>
            )}
            {!id && !error && <progress value={uploads.progress.value[key] ?? 0} aria-label={`Uploading ${name}`} />}
            <Tap class="remove" label={`Remove ${name}`} onClick={() => uploads.remove(key)}>
              <Icon name="close" />
            </Tap>
          </li>
        ))}
      </ul>
      <Failure
        error={
          refused && (
            <>
              {refused.name}: {refused.error}
            </>
          )
        }
      />
    </>
  );
}
