/** No model looks closer than this many pixels along a side. */
const LONG_SIDE = 2048;
/** A photo of at most this many bytes goes as it is. */
const LIGHT = 1024 * 1024;
const PREVIEW_SIDE = 160;
const WELL_KNOWN = /^image\/(png|jpeg|webp)$/;

function draw(bitmap: ImageBitmap, side: number): HTMLCanvasElement {
  const scale = Math.min(1, side / Math.max(bitmap.width, bitmap.height));
  const canvas = document.createElement('canvas');
  canvas.width = Math.max(1, Math.round(bitmap.width * scale));
  canvas.height = Math.max(1, Math.round(bitmap.height * scale));
  const context = canvas.getContext('2d');
  if (!context) throw new Error('The browser has no canvas left.');
  // JPEG would turn what is transparent black.
  context.fillStyle = '#fff';
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingQuality = 'high';
  context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  return canvas;
}

/** Scales a large photo down, turns a HEIC into a JPEG, and makes a preview. Any other file stays as it is. */
export async function prepare(file: File): Promise<{ file: File; preview?: string }> {
  if (!/^image\/(png|jpeg|webp|gif|hei[cf])$/.test(file.type)) return { file };
  let bitmap: ImageBitmap | undefined;
  try {
    bitmap = await createImageBitmap(file);
    const preview = draw(bitmap, PREVIEW_SIDE).toDataURL('image/jpeg', 0.7);
    const fits = file.size <= LIGHT && Math.max(bitmap.width, bitmap.height) <= 2 * LONG_SIDE;
    if (file.type === 'image/gif' || (fits && WELL_KNOWN.test(file.type))) return { file, preview };
    const canvas = draw(bitmap, LONG_SIDE);
    const blob = await new Promise<Blob | null>((resolve) => canvas.toBlob(resolve, 'image/jpeg', 0.85));
    return { file: blob ? new File([blob], `${file.name.replace(/\.\w+$/, '')}.jpg`) : file, preview };
  } catch {
    // The host checks what it really is.
    return { file };
  } finally {
    bitmap?.close();
  }
}
