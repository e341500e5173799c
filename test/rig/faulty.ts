/** Wraps a dial, so that a test can cut or stall whichever connection is open. */
export function faultyLink(dial) {
  let current;
  return {
    async dial() {
      const inner = await dial();
      let held;
      const pass = (step) => (held ? held.push(step) : step());
      const outer = {
        send: (frame) => pass(() => inner.send(frame)),
        close: () => end(),
        onframe: null,
        onclose: null,
      };
      const end = () => {
        if (current === link) current = undefined;
        held = [];
        inner.close();
      };
      const link = {
        cut: () => (end(), outer.onclose?.(new Error('Cut by the test.'))),
        stall(ms) {
          if (held) return;
          const waiting = (held = []);
          setTimeout(() => {
            if (held !== waiting) return;
            held = undefined;
            for (const step of waiting) pass(step);
          }, ms);
        },
      };
      inner.onframe = (frame) => pass(() => outer.onframe?.(frame));
      inner.onclose = (error) => pass(() => (end(), outer.onclose?.(error)));
      current = link;
      return outer;
    },
    /** Loses all that is on its way. False if there was no connection. */
    cut: () => (current ? (current.cut(), true) : false),
    stall: (ms) => current?.stall(ms),
  };
}
