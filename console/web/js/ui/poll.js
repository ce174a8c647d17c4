import { problemOf } from "../api.js";

/** Does some work now, and again a while after each time, until the signal is aborted. It rests while the tab is hidden,
 * and tells the shell of a failure with a "trouble" event.
 * @param {AbortSignal} signal @param {number} milliseconds @param {() => Promise<unknown>} work
 * @returns {() => void} brings the next time forward */
export function poll(signal, milliseconds, work) {
  let wake = () => {};
  let hurried = false;
  (async () => {
    for (let failing = false, first = true; !signal.aborted; first = false) {
      hurried = false;
      try {
        if (first || !document.hidden) await work();
        if (failing) dispatchEvent(new CustomEvent("trouble"));
        failing = false;
      } catch (error) {
        if (!signal.aborted) dispatchEvent(new CustomEvent("trouble", { detail: problemOf(error) }));
        failing = true;
      }
      await new Promise((resolve) => {
        wake = () => resolve(undefined);
        // Rates need two readings, so the second comes early.
        setTimeout(wake, hurried ? 0 : first ? Math.min(milliseconds, 400) : milliseconds);
      });
    }
  })();
  return () => {
    hurried = true;
    wake();
  };
}

/** Returns a function that aborts what it last began, and gives the signal for the next.
 * @param {AbortSignal} outer */
export function successive(outer) {
  let current = new AbortController();
  return () => {
    current.abort();
    current = new AbortController();
    return AbortSignal.any([outer, current.signal]);
  };
}

/** Returns a function that does some work once calls to it have paused. A later call aborts it.
 * @param {AbortSignal} outer @param {(signal: AbortSignal) => Promise<unknown>} work */
export function debounced(outer, work) {
  const next = successive(outer);
  return () => {
    const signal = next();
    setTimeout(() => {
      if (signal.aborted) return;
      work(signal).catch((error) => signal.aborted || dispatchEvent(new CustomEvent("trouble", { detail: problemOf(error) })));
    }, 350);
  };
}
