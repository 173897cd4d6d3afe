import type { Cause } from '../core/jobs/types.ts'
import { parseValue, valueKey } from '../core/session/session.ts'
import type { SessionTx } from '../core/session/tx.ts'
import { LoopgateError } from '../ports/errors.ts'
import type { Runtime } from '../runtime/runtime.ts'
import { asCause } from '../runtime/turns/tracing.ts'
import { checkId, digestOf } from '../text/strings.ts'

interface Creation {
  sessionId: string
  /** The caller's idempotency key. */
  key?: string
  request: object
}

interface Created<Result> {
  digest: string
  result: Result
}

/**
 * Creates something, unless this key has done so: a repeat gets the first result. `prepare` makes
 * the checks that a rule cannot wait for, and gives the rule.
 */
export async function createOnce<Result>(
  { store, scheduler }: Runtime,
  { sessionId, key, request }: Creation,
  prepare: () => Promise<(tx: SessionTx, cause: Cause | undefined) => Result>,
): Promise<Result> {
  checkId(sessionId, 'session id')
  const storedAs =
    key === undefined ? key : valueKey.created(sessionId, checkId(key, 'idempotency key'))
  const digest = digestOf(JSON.stringify(request, Object.keys(request).sort()))

  function repeat(earlier: Created<Result>): Result {
    if (earlier.digest === digest) return earlier.result
    throw new LoopgateError('key_reused', 'This idempotency key was used for another request.')
  }

  // Before the checks, which a repeat may fail: its time may have passed by now.
  const known =
    storedAs && parseValue<Created<Result>>((await store.readValues([storedAs])).get(storedAs))
  if (known) return repeat(known)
  const create = await prepare()
  return asCause('loopgate.receive', (cause) =>
    scheduler.submit({
      sessionId,
      reads: storedAs ? [storedAs] : [],
      apply: (tx) => {
        const earlier = storedAs && tx.read<Created<Result>>(storedAs)
        if (earlier) return repeat(earlier)
        const result = create(tx, cause)
        if (storedAs) tx.write(storedAs, { digest, result }, true)
        return result
      },
    }),
  )
}
