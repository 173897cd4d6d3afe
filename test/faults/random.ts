import { createHash } from 'node:crypto'

/** Each user, model and scenario has a stream of its own, so that its choices depend on the seed alone. */
export class Random {
  #draws = 0

  constructor(private readonly seed: string) {}

  fork(name: string): Random {
    return new Random(`${this.seed}/${name}`)
  }

  between(low: number, high: number): number {
    const digest = createHash('sha256')
      .update(`${this.seed}#${this.#draws++}`)
      .digest()
    return low + (digest.readUInt32BE() / 2 ** 32) * (high - low)
  }

  chance(probability: number): boolean {
    return this.between(0, 1) < probability
  }

  pick<Item>(items: Item[]): Item {
    return items[Math.floor(this.between(0, items.length))] as Item
  }
}
