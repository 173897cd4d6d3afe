export const CONCURRENCY = 100
export const PROMPT = 'check whether the deploy has finished'
export const REPLY = 'The deploy is still running. '.repeat(7).slice(0, 200)

/** Ids are scattered, so that the order of due times is not the order of any index. */
export function idOf(index) {
  return `chat-${(Math.imul(index + 1, 0x9e3779b1) >>> 0).toString(36)}`
}

export function firstRunOf(plan, index) {
  return plan.firstAt + Math.floor(index * plan.spacingMs)
}

/** Calls `each` for every schedule, `size` at a time. */
export async function inBatches(plan, size, each) {
  for (let from = 0; from < plan.count; from += size) {
    const length = Math.min(size, plan.count - from)
    await each(Array.from({ length }, (_, offset) => from + offset))
  }
}
