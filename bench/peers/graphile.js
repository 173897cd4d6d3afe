// Its cron has no seconds, so each job adds its successor, in batches. The batching settings are
// those of its page on performance.
import { Logger, makeWorkerUtils, run } from 'graphile-worker'
import { CONCURRENCY, firstRunOf, inBatches, PROMPT } from './plan.js'

const logger = new Logger(() => () => {})
const jobAt = (dueAt) => ({
  identifier: 'tick',
  payload: { prompt: PROMPT, dueAt },
  runAt: new Date(dueAt),
})

export async function seed(plan) {
  const utils = await makeWorkerUtils({ connectionString: plan.url, logger })
  await utils.migrate()
  await inBatches(plan, 1000, (indexes) =>
    utils.addJobs(indexes.map((index) => jobAt(firstRunOf(plan, index)))),
  )
}

export async function work(plan, meter) {
  const utils = await makeWorkerUtils({ connectionString: plan.url, logger })
  let batch
  const addSuccessor = (dueAt) => {
    if (!batch) {
      const jobs = []
      const added = new Promise(setImmediate).then(() => {
        batch = undefined
        return utils.addJobs(jobs)
      })
      batch = { jobs, added }
    }
    batch.jobs.push(jobAt(dueAt + plan.periodMs))
    return batch.added
  }
  const tick = async ({ dueAt }) => {
    meter.began(dueAt)
    await addSuccessor(dueAt)
    meter.ended()
  }
  const worker = {
    concurrentJobs: CONCURRENCY,
    maxPoolSize: 10,
    pollInterval: 25,
    localQueue: { size: 500 },
    completeJobBatchDelay: 0,
    failJobBatchDelay: 0,
  }
  await run({
    connectionString: plan.url,
    logger,
    taskList: { tick },
    preset: { worker },
    noHandleSignals: true,
  })
}
