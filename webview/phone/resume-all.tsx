import { resumeEach } from '../../src/client/resume';
import type { Session } from '../../src/protocol/overview';
import { Failure, useAction } from '../ui/action';
import { useSurface } from '../ui/surface';
import { Button } from './controls';

export function ResumeAll({ sessions, machine = 'your computer' }: { sessions: Session[]; machine?: string }) {
  const { client } = useSurface();
  const { run, busy, error } = useAction();
  const resume = async () => {
    const { failures } = await resumeEach(sessions, (target) => client.call('restart', target));
    if (failures.length) throw new Error(failures.join(' '));
  };
  const many = sessions.length > 1;
  return (
    <section class="stack" aria-label="Cut off">
      <p class="note">
        {sessions.length} {many ? 'sessions were' : 'session was'} cut off when Baton or {machine} stopped.
        {sessions.some(({ queued }) => queued) && ' Queued prompts will wait for you.'}
      </p>
      <Failure error={error} />
      <Button disabled={busy || !client.current.value} onClick={() => run(resume)}>
        {busy ? 'Resuming…' : 'Resume all'}
      </Button>
    </section>
  );
}
