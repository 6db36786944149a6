// A timer that goes on in a hidden tab, where the page's own timers may run only once a minute.

const PERIOD = 16;

/** Calls `wake` again and again, until the returned function is called. */
export function startTimer(wake: () => void): () => void {
  const interval = setInterval(wake, PERIOD);
  let worker: Worker | undefined;
  try {
    worker = new Worker(new URL("./heartbeat.js", import.meta.url), { type: "module" });
    worker.onmessage = wake;
  } catch {
    // A script from another origin cannot be a worker. The page's own timer is left.
  }
  return () => {
    clearInterval(interval);
    worker?.terminate();
  };
}
