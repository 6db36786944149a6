// A worker that wakes the page ten times a second. Browsers do not slow a worker's timers in a hidden tab.

setInterval(() => postMessage(null), 100);
