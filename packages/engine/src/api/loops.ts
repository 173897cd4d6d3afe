import { markAttended, noteHosts } from '../core/commands/attendance.ts'
import { changeOf, editLoop } from '../core/loops/edit.ts'
import { controlLoop, startLoop } from '../core/loops/lifecycle.ts'
import { loopsNamed, requireLive } from '../core/loops/loop.ts'
import { stopRepeats } from '../core/loops/reminders.ts'
import type { Loop } from '../core/loops/types.ts'
import { viewOf } from '../core/loops/view.ts'
import type { Session, SessionSnapshot } from '../core/session/types.ts'
import { LoopgateError } from '../ports/errors.ts'
import { OPERATOR } from '../ports/rights.ts'
import { checkOptions } from '../runtime/commands.ts'
import { waitingEvents } from '../runtime/hooks/excerpts.ts'
import { ticksOf } from '../runtime/journal.ts'
import { findLoop, listLoops } from '../runtime/loop-list.ts'
import { askPrice } from '../runtime/price.ts'
import type { Runtime } from '../runtime/runtime.ts'
import { loadSnapshot } from '../runtime/snapshots.ts'
import { readLoopName, readLoopRequest } from '../text/commands/index.ts'
import { UNNAMED } from '../text/commands/name.ts'
import type { LoopRequest, LoopSpec } from '../text/commands/types.ts'
import { scheduleInWords } from '../text/schedule/index.ts'
import { checkId } from '../text/strings.ts'
import { createOnce } from './create-once.ts'
import { namingFields } from './field-names.ts'
import type { Loops } from './types.ts'

const optionalName = (name: string | undefined): string | undefined =>
  name === undefined ? name : readLoopName(name)

export function loopsOf(runtime: Runtime): Loops {
  const { scheduler, config, clock } = runtime

  async function specOf(request: LoopRequest, snapshot?: SessionSnapshot): Promise<LoopSpec> {
    const timezone = snapshot?.session.timezone
    const spec = readLoopRequest(request, { now: clock.now(), config, timezone })
    await checkOptions(runtime, spec)
    return spec
  }

  async function find(
    sessionId: string,
    { name, id }: { name?: string; id?: string },
  ): Promise<Loop | undefined> {
    const snapshot = await loadSnapshot(runtime, sessionId)
    return snapshot && findLoop(runtime, snapshot, { name: optionalName(name), id })
  }

  return {
    preview: namingFields(async (sessionId, request) => {
      const snapshot = await loadSnapshot(runtime, sessionId)
      const { name, ownName, schedule } = await specOf(request, snapshot)
      const [rival] = snapshot && !ownName ? loopsNamed(snapshot.session, name) : []
      const isSpared = name === UNNAMED && rival?.rights.kind === 'member'
      const replaces = snapshot && rival && !isSpared ? viewOf(snapshot, rival) : null
      return { schedule: scheduleInWords(schedule), replaces }
    }),

    create: namingFields((sessionId, request, key) =>
      createOnce(runtime, { sessionId, key, request }, async () => {
        const spec = await specOf(request, await loadSnapshot(runtime, sessionId))
        const price = await askPrice(runtime.agent, spec.model)
        return (tx, cause) => {
          const { loop } = startLoop(tx, spec, price, {
            route: tx.session.route,
            rights: OPERATOR,
            cause,
          })
          markAttended(tx)
          noteHosts(tx, [spec.prompt, spec.until, ...(spec.sources ?? [])].join('\n'), OPERATOR)
          return viewOf(tx, loop)
        }
      }),
    ),

    edit: namingFields(async (sessionId, request, name, loopId) => {
      const { session } = (await loadSnapshot(runtime, sessionId)) ?? {}
      const { id, model } =
        loopId === undefined
          ? loopToEdit(session, optionalName(name))
          : requireLive(session, loopId)
      await checkOptions(runtime, request)
      const price = await askPrice(runtime.agent, (request.model ?? model) || undefined)
      return scheduler.submit({
        sessionId,
        apply: (tx) => {
          const loop = requireLive(tx.session, id)
          const change = changeOf(tx, loop, request)
          editLoop(tx, loop, change, price)
          markAttended(tx)
          noteHosts(
            tx,
            [change.prompt, change.until, ...(change.sources ?? [])].join('\n'),
            OPERATOR,
          )
          return viewOf(tx, loop)
        },
      })
    }),

    async get(sessionId, name, id) {
      const snapshot = await loadSnapshot(runtime, sessionId)
      const loop = snapshot && (await findLoop(runtime, snapshot, { name: optionalName(name), id }))
      return snapshot && loop && viewOf(snapshot, loop)
    },

    list: (query = {}) => listLoops(runtime, query),

    async control(sessionId, action, name, id) {
      return scheduler.submit({
        sessionId: checkId(sessionId, 'session id'),
        apply: (tx) => {
          const wanted = id === undefined ? optionalName(name) : requireLive(tx.session, id).name
          const loops = loopsNamed(tx.session, wanted)
          if (loops.length > 0) markAttended(tx)
          if (action === 'cancel' || action === 'pause')
            stopRepeats(tx.session, ({ loop }) => wanted === undefined || loop.name === wanted)
          for (const loop of loops) controlLoop(tx, loop, action)
          return loops.map((loop) => viewOf(tx, loop))
        },
      })
    },

    async history(sessionId, query = {}) {
      const loop = await find(sessionId, query)
      return loop ? ticksOf(runtime, sessionId, loop, query) : { runs: [], next: null }
    },

    async events(sessionId, query = {}) {
      const loop = await find(sessionId, query)
      return loop ? waitingEvents(runtime, loop, query) : { events: [], next: null }
    },
  }
}

/** An edit must not guess among several loops. */
function loopToEdit(session: Session | undefined, name: string | undefined): Loop {
  const [loop, another] = session ? loopsNamed(session, name) : []
  if (!loop) {
    throw new LoopgateError(
      'not_found',
      `This session has no active loop${name ? ` named ${name}` : ''}.`,
    )
  }
  if (!another) return loop
  throw new LoopgateError(
    'invalid_request',
    'This session has several loops. Give the name of one.',
  )
}
