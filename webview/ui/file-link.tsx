import type { ComponentChildren } from 'preact';
import { useSurface } from './surface';

/** Opens a file where the surface can, and is only its text elsewhere. */
export function FileLink({ path, line, children }: { path: string; line?: number; children: ComponentChildren }) {
  const { openFile } = useSurface();
  if (!openFile) return <>{children}</>;
  return (
    <button type="button" role="link" class="file-link" title={`Open ${path}`} onClick={() => openFile(path, line)}>
      {children}
    </button>
  );
}
