// Job schedulers, with finished jobs removed at once, as BullMQ's guide to production advises.
import { Queue, Worker } from 'bullmq'
import { CONCURRENCY, firstRunOf, idOf, inBatches, PROMPT, REPLY } from './plan.js'

const connectionTo = ({ url }) => ({ host: '127.0.0.1', port: Number(new URL(url).port) })

export async function seed(plan) {
  const queue = new Queue('loops', { connection: connectionTo(plan) })
  const template = { name: 'tick', data: { prompt: PROMPT }, opts: { removeOnComplete: true } }
  const add = (index) =>
    queue.upsertJobScheduler(
      idOf(index),
      { every: plan.periodMs, startDate: firstRunOf(plan, index) },
      template,
    )
  await inBatches(plan, 500, (indexes) => Promise.all(indexes.map(add)))
}

export async function work(plan, meter) {
  const handler = async (job) => {
    // A scheduler's job is named after the time that it is due.
    meter.began(Number(job.id.split(':').at(-1)))
    return REPLY
  }
  const worker = new Worker('loops', handler, {
    connection: connectionTo(plan),
    concurrency: CONCURRENCY,
  })
  worker.on('completed', meter.ended)
  await worker.waitUntilReady()
}
