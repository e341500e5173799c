import type { ComponentChildren } from 'preact';
import { CONNECTING } from '../../src/client/link';
import type { Session } from '../../src/protocol/overview';
import { Failure, useAction, withCode } from './action';
import { Icon, type IconName } from './icon';
import { useSurface, type ButtonProps } from './surface';
import { clockTime } from './time';

interface EmptyProps {
  icon: IconName;
  title: string;
  /** What to do next. */
  text?: string;
  children?: ComponentChildren;
}

/** Fills a view that has nothing else to show. */
export function Empty({ icon, title, text, children }: EmptyProps) {
  return (
    <div class={icon === 'spinner' ? 'empty patient' : 'empty'}>
      <Icon name={icon} />
      <h2>{title}</h2>
      {text && <p>{withCode(text)}</p>}
      {children}
    </div>
  );
}

/** Says so whenever what is on show is not live. */
export function ConnectionBanner() {
  const { client, Button, startHost } = useSurface();
  const link = client.link.value;
  if (link.state === 'refused') {
    return (
      <div class="banner" role="alert">
        <Icon name="alert" />
        <span>{withCode(link.message)}</span>
      </div>
    );
  }
  if (link.state !== 'offline') return null;
  return (
    <div class="banner offline" role="status">
      <Icon name="spinner" />
      <span>
        {/* A browser's first formatted time is slow, and would hold up the start on stored state. */}
        {link.message !== CONNECTING && <b>Offline since {clockTime(link.since)}. </b>}
        {withCode(link.message)}
      </span>
      <Button kind="quiet" onClick={startHost ?? (() => client.wake())}>
        {startHost ? 'Start host' : 'Retry'}
      </Button>
    </div>
  );
}

/** Takes the place of the input once a session's process is gone. */
export function Ended({ session }: { session: Session }) {
  const { client, Button } = useSurface();
  const { run, busy, error } = useAction();
  const resume = () => run(() => client.call('restart', { session: session.id, launch: session.launch }));
  return (
    <Instead
      title={session.status === 'failed' ? 'This session failed' : 'This session has ended'}
      text={session.reason ?? 'Resume it to carry on where it stopped.'}
      tone={session.status}
      error={error}
    >
      <Button kind="primary" disabled={busy || client.link.value.state !== 'online'} onClick={resume}>
        Resume
      </Button>
    </Instead>
  );
}

interface InsteadProps {
  title: string;
  text: string;
  tone?: string;
  error: string | undefined;
  children: ComponentChildren;
}

/** Says why there is no input, beside the way to get one. */
export function Instead({ title, text, tone, error, children }: InsteadProps) {
  return (
    <div class="ended">
      <div role="status">
        <b class={tone}>{title}</b>
        <p>{withCode(text)}</p>
      </div>
      {children}
      <Failure error={error} />
    </div>
  );
}

/** The permission or plan mode, for beside a session's title. */
export function ModeBadge({ session: { mode } }: { session: Session }) {
  return mode ? <span class="mode">{mode}</span> : null;
}

export function OpenTerminal({ session, kind = 'primary' }: { session: string } & Pick<ButtonProps, 'kind'>) {
  const { client, Button, openTerminal } = useSurface();
  if (client.overview.value?.sessions.find(({ id }) => id === session)?.can.terminal === false) return null;
  return (
    <Button kind={kind} onClick={() => openTerminal(session)}>
      Open terminal
    </Button>
  );
}
