/** Seeded choices, so that a failing run can be repeated. */
export class Random {
  private state: number;

  constructor(state: number) {
    this.state = state;
  }

  /** From 0 up to 1 (SplitMix32). */
  next() {
    this.state = (this.state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  }

  below = (bound: number) => Math.floor(this.next() * bound);
  chance = (probability: number) => this.next() < probability;
  pick = <Item>(items: readonly Item[]) => items[this.below(items.length)];
  /** The value, or undefined. */
  maybe = <Value>(probability: number, value: Value) => (this.chance(probability) ? value : undefined);

  /** Up to `count` different items. */
  some<Item>(items: readonly Item[], count: number) {
    const rest = [...items];
    return Array.from({ length: Math.min(count, rest.length) }, () => rest.splice(this.below(rest.length), 1)[0]);
  }

  weighted<Item>(choices: [weight: number, item: Item][]) {
    let roll = this.below(choices.reduce((sum, [weight]) => sum + weight, 0));
    for (const [weight, item] of choices) {
      roll -= weight;
      if (roll < 0) return item;
    }
  }
}
