import { useEffect, useState } from 'preact/hooks';
import { Problem } from '../../../src/protocol/errors';
import type { Composing } from '../composer';
import { tick } from '../haptics';
import { Sign, Tap } from './parts';

interface Recognition {
  lang: string;
  interimResults: boolean;
  onresult: ((event: { results: SpeechRecognitionResultList }) => void) | null;
  onerror: ((event: { error: string }) => void) | null;
  onend: (() => void) | null;
  start(): void;
  stop(): void;
  abort(): void;
}

/** Browsers also have it where it cannot work: on plain HTTP, in an editor's frame, and in an iOS Home Screen app. */
function recogniser(): (new () => Recognition) | undefined {
  if (!isSecureContext || top !== window || Reflect.get(navigator, 'standalone')) return undefined;
  return Reflect.get(window, 'SpeechRecognition') ?? Reflect.get(window, 'webkitSpeechRecognition');
}

export function Dictate({ draft, run }: Composing) {
  const [listening, setListening] = useState<Recognition>();
  useEffect(() => () => listening?.abort(), [listening]);
  const Recogniser = recogniser();
  if (!Recogniser) return null;

  const listen = () =>
    new Promise<void>((resolve, reject) => {
      const recognition = Object.assign(new Recogniser(), { lang: navigator.language, interimResults: true });
      const before = draft.text.peek();
      let written = before;
      recognition.onresult = ({ results }) => {
        // The user has typed or sent meanwhile, and that stands.
        if (draft.text.peek() !== written) return recognition.abort();
        const said = Array.from(results, (result) => result[0]?.transcript).join('');
        draft.text.value = written = before + (/\S$/.test(before) ? ' ' : '') + said.trimStart();
      };
      recognition.onerror = ({ error }) => {
        if (error === 'aborted' || error === 'no-speech') return;
        const fix = error === 'not-allowed' ? 'Allow the microphone for this site, or use' : 'Use';
        reject(new Problem(`Dictation did not work. ${fix} the microphone key of your keyboard.`));
      };
      recognition.onend = () => {
        setListening(undefined);
        resolve();
      };
      recognition.start();
      setListening(recognition);
      tick();
    });

  return (
    <Tap
      class={listening ? 'dictate listening' : 'dictate'}
      label={listening ? 'Stop dictating' : 'Dictate'}
      onClick={() => (listening ? listening.stop() : run(listen))}
    >
      <Sign name="microphone" />
    </Tap>
  );
}
