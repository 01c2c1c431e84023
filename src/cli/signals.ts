/** Closes gracefully on the first SIGINT or SIGTERM. A second one ends the process at once. */
export function closeOnSignal(close: () => Promise<void>): void {
  const signals = ["SIGINT", "SIGTERM"] as const;
  function stop(): void {
    for (const signal of signals) process.off(signal, stop);
    void close();
  }
  for (const signal of signals) process.on(signal, stop);
}
