import { Problem } from "../contract/problems.js";

export interface FairQueueLimits {
  running: number;
  waiting: number;
  waitingPerOwner: number;
}

/** Runs a few tasks at a time. Owners take turns, identical tasks are shared, and what can't wait is shed. */
export class FairQueue<Result> {
  readonly #turns = new Map<number, (() => void)[]>();
  readonly #shared = new Map<string, Promise<Result>>();
  #running = 0;
  #waiting = 0;

  constructor(readonly limits: FairQueueLimits) {}

  run(owner: number, identity: string, task: () => Promise<Result>): Promise<Result> {
    return this.#shared.getOrInsertComputed(identity, () =>
      this.#runInTurn(owner, task).finally(() => this.#shared.delete(identity)),
    );
  }

  async #runInTurn(owner: number, task: () => Promise<Result>): Promise<Result> {
    if (this.#running < this.limits.running) this.#running++;
    else await this.#wait(owner);
    try {
      return await task();
    } finally {
      this.#handOver();
    }
  }

  #wait(owner: number): Promise<void> {
    const queue = this.#turns.get(owner) ?? [];
    if (this.#waiting >= this.limits.waiting || queue.length >= this.limits.waitingPerOwner) {
      throw new Problem("overloaded", "Too many feeds are waiting to be read from PostgreSQL.");
    }
    this.#waiting++;
    this.#turns.set(owner, queue);
    return new Promise((resolve) => queue.push(resolve));
  }

  #handOver(): void {
    const [next] = this.#turns;
    if (!next) {
      this.#running--;
      return;
    }
    const [owner, queue] = next;
    this.#waiting--;
    this.#turns.delete(owner);
    queue.shift()?.();
    if (queue.length > 0) this.#turns.set(owner, queue);
  }
}
