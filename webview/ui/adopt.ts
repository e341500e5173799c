/** Adds the styles of a part that loads on demand. Unlike a style element, this passes the editor's CSP. */
export function adopt(css: string): void {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
}
