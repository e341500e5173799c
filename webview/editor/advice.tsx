/** A message of the host's, with its commands set as code. Only links to the routes' makers can be clicked. */
export function Advice({ text }: { text: string }) {
  const parts = text.split(/(`[^`]+`|https:\/\/(?:(?:login\.)?tailscale\.com|github\.com\/cloudflare)\/\S+)/);
  const marked = (part: string) =>
    part.startsWith('`') ? <code>{part.slice(1, -1)}</code> : <a href={part}>{part}</a>;
  return <span>{parts.map((part, at) => (at % 2 ? marked(part) : part))}</span>;
}
