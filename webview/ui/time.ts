/** A moment as a clock shows it, with its day unless that is today. */
export function clockTime(at: number): string {
  const date = new Date(at);
  const day = date.toDateString() === new Date().toDateString() ? {} : ({ month: 'short', day: 'numeric' } as const);
  return date.toLocaleString([], { ...day, hour: 'numeric', minute: '2-digit' });
}
