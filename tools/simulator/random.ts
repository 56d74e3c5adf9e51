// A seeded pseudo-random generator, so that every simulated capture is the same on every machine.

export class Random {
  private state: number;

  constructor(seed: number) {
    this.state = Math.imul(seed + 1, 0x2c1b3c6d);
  }

  /**
   * Returns a number in [0, 1). It steps a counter by the golden ratio, and mixes it as MurmurHash3's
   * finalizer does.
   */
  fraction(): number {
    this.state = (this.state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  }

  /** Returns an integer in [low, high). */
  between(low: number, high: number): number {
    return low + Math.floor(this.fraction() * (high - low));
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length)];
  }

  /** Picks a choice with a probability that is proportional to its weight. */
  weighted<T>(choices: readonly (readonly [choice: T, weight: number])[]): T {
    const totalWeight = choices.reduce((sum, [, weight]) => sum + weight, 0);
    let remaining = this.fraction() * totalWeight;
    for (const [choice, weight] of choices) {
      remaining -= weight;
      if (remaining < 0) return choice;
    }
    return choices[0][0];
  }
}
