/** The input box and the lines around it take fewer rows than this. */
const BOX_ROWS = 12;

/**
 * Gemini's UI shows its input box before it has resumed. A prompt that it gets then goes into a broken file, over which
 * its next start deletes the whole conversation.
 */
export function geminiIsResuming(screen: string): boolean {
  if (/^. Resuming session/m.test(screen)) return true;
  // This marks an answer, unless a long one has pushed it off the screen.
  if (screen.includes('✦')) return false;
  // With no input box, only the frame of a dialog wants keys.
  if (!screen.includes('Type your message')) return !screen.includes('╭');
  return screen.includes('Gemini CLI v') || screen.split('\n').length < BOX_ROWS;
}
