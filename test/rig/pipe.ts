/** Two joined duplexes whose frames move only when the test says so. */
export function manualPipe() {
  const end = () => ({ outgoing: [], open: true, onframe: undefined, onclose: undefined });
  const ends = [end(), end()];
  const [near, far] = ends.map((own) =>
    Object.assign(own, {
      send: (frame) => void (own.open && own.outgoing.push(frame)),
      close: () => void (own.open = false),
    }),
  );
  return {
    near,
    far,
    /** Moves up to `count` frames in each direction, and tells whether any moved. */
    step(count = 1) {
      let moved = false;
      for (const [from, to] of [ends, ends.toReversed()]) {
        for (const frame of from.outgoing.splice(0, count)) {
          moved = true;
          if (to.open) to.onframe(frame);
        }
      }
      return moved;
    },
    /** Loses all that is on its way. */
    cut() {
      for (const own of ends) {
        own.outgoing.length = 0;
        if (!own.open) continue;
        own.open = false;
        own.onclose?.();
      }
    },
  };
}
