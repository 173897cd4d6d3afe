// Preloaded into a worker: its wall clock runs ahead by the milliseconds in a file. Timers and the
// machine's own clock are left alone, as in a real step.
import { readFileSync } from 'node:fs'

const file = new URL(import.meta.url).searchParams.get('offset')
const read = () => Number(readFileSync(file, 'utf8'))
let offset = read()
setInterval(() => {
  offset = read()
}, 50).unref()

const realNow = Date.now
Date.now = () => realNow() + offset
globalThis.Date = new Proxy(Date, {
  construct: (target, args, newTarget) =>
    Reflect.construct(target, args.length > 0 ? args : [Date.now()], newTarget),
})
