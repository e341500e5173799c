import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { Problem } from '../../src/protocol/errors';
import { Failure, useAction } from '../ui/action';
import { Icon } from '../ui/icon';
import { useSurface } from '../ui/surface';
import { Button } from './controls';
import { installOffer } from './install';
import { Invite } from './invite';
import type { Machine } from './machines';
import { installed, obstacle, onIos, pushOf, switchOff, switchOn } from './notifications';
import { finishSetUp } from './set-up';
import './settings.css';

interface StepProps {
  title: string;
  done: boolean;
  text?: string;
  action?: ComponentChildren;
  children?: ComponentChildren;
}

function Step({ title, done, text, action, children }: StepProps) {
  return (
    <li class={done ? 'step done' : 'step'}>
      <span class="mark" role="img" aria-label={done ? 'Done' : 'To do'}>
        {done && <Icon name="check" />}
      </span>
      <div>
        <b>{title}</b>
        {text && <small>{text}</small>}
      </div>
      {action}
      {children}
    </li>
  );
}

/** The steps after which the phone calls: install, notifications, a test. */
export function Checklist({ machine }: { machine: Machine }) {
  const { client } = useSurface();
  const { state } = pushOf(machine, client.overview.value);
  const [switching, testing] = [useAction(), useAction()];
  const [report, setReport] = useState<string>();
  const blocked = obstacle();
  const on = state === 'on' && !blocked;
  const test = async () => {
    setReport(undefined);
    const [result] = await client.call('pushTest', { device: machine.device });
    if (!result?.sent) throw new Problem(result?.message ?? 'Nothing was sent.');
    setReport(result.message);
  };
  const words = {
    on: ['Switch off', 'For requests, finished turns and failures.'],
    off: ['Switch on', 'Get notified when an agent needs you.'],
    lapsed: ['Renew', 'The push service has ended this subscription.'],
  }[state];
  return (
    <ol class="list checklist">
      {isSecureContext && <Install />}
      <Step
        title="Notifications"
        done={on}
        text={blocked ?? words[1]}
        action={
          !blocked && (
            <Button
              kind={on ? 'secondary' : 'primary'}
              disabled={switching.busy}
              onClick={() => switching.run(() => (on ? switchOff(client) : switchOn(machine, client)))}
            >
              {words[0]}
            </Button>
          )
        }
      >
        <Failure error={switching.error} />
      </Step>
      {!blocked && (
        <Step
          title="Test"
          done={on && !!report}
          text={(on && report) || 'See that a notification arrives.'}
          action={
            <Button disabled={!on || testing.busy} onClick={() => testing.run(test)}>
              Send test
            </Button>
          }
        >
          <Failure error={testing.error} />
        </Step>
      )}
    </ol>
  );
}

function Install() {
  const [accepted, setAccepted] = useState(false);
  const offer = installOffer.value;
  if (installed() || accepted) return <Step title="Install the app" done />;
  if (onIos()) {
    const text =
      'Tap Share, then Add to Home Screen. The installed app starts unpaired: open it, and type a code from here.';
    return (
      <Step title="Install the app" done={false} text={text}>
        <Invite label="Show a code for the app" />
      </Step>
    );
  }
  const install = async () => {
    installOffer.value = undefined;
    setAccepted(Object(await offer?.prompt?.()).outcome === 'accepted');
  };
  return (
    <Step
      title="Install the app"
      done={false}
      text={offer ? 'It opens from your home screen.' : 'Choose Install, or Add to Home screen, in the browser’s menu.'}
      action={offer && <Button onClick={install}>Install</Button>}
    />
  );
}

/** Stands under the sessions after the first pairing, until it is put away. */
export function Welcome({ machine }: { machine: Machine }) {
  const on = pushOf(machine, useSurface().client.overview.value).state === 'on';
  return (
    <section class="welcome-steps" aria-label="Set up this device">
      <h2 class="caption">Set up this device</h2>
      <Checklist machine={machine} />
      <Button kind="quiet" onClick={() => finishSetUp(machine)}>
        {on ? 'Done' : 'Not now'}
      </Button>
    </section>
  );
}
