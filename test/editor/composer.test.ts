import { expect, onTestFinished, test } from 'vitest';
import { button, chatIn, composer, openDesk, startAgent } from './desk';

test("the editor's composer takes pasted and dropped images, which then show in the chat", async () => {
  const desk = await openDesk({});
  onTestFinished(desk.close);
  const window = await desk.vscode.open(desk.box.project);
  await startAgent(window, 'Claude Code');
  const chat = await chatIn(window);
  await button(chat, 'Settings and usage').waitFor();
  await composer(chat).evaluate(async (box) => {
    const canvas = new OffscreenCanvas(120, 80);
    canvas.getContext('2d').fillRect(10, 10, 60, 40);
    const data = new DataTransfer();
    data.items.add(new File([await canvas.convertToBlob()], 'shot.png', { type: 'image/png' }));
    box.dispatchEvent(new ClipboardEvent('paste', { clipboardData: data }));
    box.dispatchEvent(new DragEvent('drop', { bubbles: true, cancelable: true, dataTransfer: data }));
  });
  await chat.locator('.tray:not(:has(progress)) img').nth(1).waitFor();
  await composer(chat).fill('look');
  await composer(chat).press('Enter');
  await chat.getByText('[images: 2]').waitFor();
  await expect.poll(() => chat.getByRole('img', { name: 'Image 2' }).evaluate((img) => img.naturalWidth)).toBe(120);
  await button(chat, 'Settings and usage').click();
  await chat.getByRole('combobox', { name: 'Model' }).waitFor();
});
