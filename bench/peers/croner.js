// One job for each schedule, in memory: it stores nothing, and knows only whole seconds.
import { Cron } from 'croner'
import { firstRunOf } from './plan.js'

export async function seed() {}

export async function work(plan, meter) {
  const period = plan.periodMs / 1000
  for (let index = 0; index < plan.count; index += 1) {
    let dueAt = Math.floor(firstRunOf(plan, index) / 1000) * 1000
    const pattern = `${(dueAt / 1000) % period}-59/${period} * * * * *`
    new Cron(pattern, { startAt: new Date(dueAt - 1000) }, () => {
      meter.began(dueAt)
      dueAt += plan.periodMs
      meter.ended()
    })
  }
}
