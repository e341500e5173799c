import jsQR from 'jsqr';
import { useEffect, useRef, useState } from 'preact/hooks';
import { LINK_MARK } from '../../src/seal/link';
import { Failure } from '../ui/action';

const LOOK_EVERY = 150;
/** A larger picture is read no better, and much slower. */
const LONGEST_SIDE = 1280;

function read(source: CanvasImageSource, width: number, height: number): string | undefined {
  const scale = Math.min(1, LONGEST_SIDE / Math.max(width, height));
  const size = { width: Math.round(width * scale), height: Math.round(height * scale) };
  const context = Object.assign(document.createElement('canvas'), size).getContext('2d', { willReadFrequently: true });
  if (!context) return undefined;
  context.drawImage(source, 0, 0, size.width, size.height);
  return jsQR(context.getImageData(0, 0, size.width, size.height).data, size.width, size.height)?.data;
}

/** Reads a pairing link from the camera, or from a picture. */
export function Scanner({ onLink }: { onLink(link: string): void }) {
  const video = useRef<HTMLVideoElement>(null);
  const [error, setError] = useState<string>();
  const [camera, setCamera] = useState(true);
  const take = (text: string) => {
    if (text.includes(LINK_MARK)) onLink(text);
    else setError('That QR code is not Baton’s. Scan the one in “Baton: Continue on phone”.');
  };

  useEffect(() => {
    const opening = navigator.mediaDevices.getUserMedia({ video: { facingMode: 'environment', width: LONGEST_SIDE } });
    opening.then(
      (stream) => video.current && (video.current.srcObject = stream),
      ({ name }: Error) => {
        setCamera(false);
        setError(
          `${name === 'NotAllowedError' ? 'Baton may not use the camera. Allow it in the settings' : 'No camera is free. Choose a picture'}, or type the code.`,
        );
      },
    );
    const timer = setInterval(() => {
      const view = video.current;
      const text = view?.videoWidth && read(view, view.videoWidth, view.videoHeight);
      if (text) take(text);
    }, LOOK_EVERY);
    return () => {
      clearInterval(timer);
      opening.then((stream) => stream.getTracks().forEach((track) => track.stop())).catch(() => {});
    };
  }, []);

  const choose = async (input: HTMLInputElement) => {
    const [file] = input.files ?? [];
    const picture = file && (await createImageBitmap(file).catch(() => undefined));
    const text = picture && read(picture, picture.width, picture.height);
    input.value = '';
    if (text) take(text);
    else setError('No QR code was found in that picture. Choose a sharper one, or type the code.');
  };
  return (
    <>
      {camera && <video ref={video} autoplay muted playsInline aria-label="Camera" />}
      <Failure error={error} />
      <label class="button">
        Choose a picture
        <input type="file" accept="image/*" onChange={({ currentTarget }) => choose(currentTarget)} />
      </label>
    </>
  );
}
