// What the screens that load on demand share.
import type { ComponentChildren } from 'preact';
import { Icon } from '../ui/icon';
import { Empty } from '../ui/states';
import { useSurface } from '../ui/surface';
import { arrive, Button } from './controls';
import type { Read } from './read';
import { back, type Route } from './route';
import './view.css';

interface BarProps {
  title: string;
  subtitle?: string;
  /** Where Back leads if the app started here. */
  parent?: Route;
  /** One button. */
  children?: ComponentChildren;
}

export function Bar({ title, subtitle, parent, children }: BarProps) {
  return (
    <header class="bar">
      <Button kind="quiet" label="Back" onClick={() => back(parent)}>
        <Icon name="back" />
      </Button>
      <div class="bar-title">
        <h1 class="line" tabIndex={-1} ref={arrive}>
          {title}
        </h1>
        {subtitle && <small class="line">{subtitle}</small>}
      </div>
      {children ?? <span class="bar-gap" />}
    </header>
  );
}

interface UnansweredProps {
  read: Read<unknown>;
  title: string;
  /** The title over an error. */
  failed?: string;
}

/** Stands in for a read that has no answer. */
export function Unanswered({ read, title, failed = 'That did not load' }: UnansweredProps) {
  if (useSurface().client.link.value.state === 'offline') {
    return <Empty icon="alert" title="Your computer is offline" text="This loads once it is back." />;
  }
  if (!read.error) return <Empty icon="spinner" title={title} />;
  return (
    <Empty icon="alert" title={failed} text={read.error}>
      <Button onClick={read.retry}>Try again</Button>
    </Empty>
  );
}
