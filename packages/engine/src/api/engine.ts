import { setMaxListeners } from 'node:events'
import type { TxContext } from '../core/session/tx.ts'
import type { Channel } from '../ports/channel.ts'
import { SECOND, sleep, systemClock } from '../ports/clock.ts'
import { withDefaults } from '../ports/config.ts'
import { messageOf } from '../ports/errors.ts'
import { consoleLogger } from '../ports/logger.ts'
import { ChainLogFiles } from '../runtime/chain-log-files.ts'
import { ChangeNotifier } from '../runtime/change-notifier.ts'
import { ClockMonitor } from '../runtime/clock-monitor.ts'
import { releaseDailyLimits, resumeSpendingDay } from '../runtime/daily-limits.ts'
import { editWindowOf } from '../runtime/delivery/status-message.ts'
import { Eraser } from '../runtime/eraser.ts'
import { Intake } from '../runtime/hooks/intake.ts'
import { Listeners } from '../runtime/hooks/listeners.ts'
import { relistOldSessions } from '../runtime/relist.ts'
import type { Runtime } from '../runtime/runtime.ts'
import { Claims } from '../runtime/scheduler/claims.ts'
import { Effects } from '../runtime/scheduler/effects.ts'
import { peerOf, recoveryOf } from '../runtime/scheduler/recovery.ts'
import { Scheduler } from '../runtime/scheduler/scheduler.ts'
import { secretKeeper } from '../runtime/secrets.ts'
import { Runner } from '../runtime/turns/runner.ts'
import { Reader } from '../runtime/watches/reader.ts'
import { proveSharing } from '../runtime/workspaces/sharing.ts'
import { isUtc } from '../text/schedule/index.ts'
import { isAllowed } from './access.ts'
import { approvalsOf } from './approvals.ts'
import { channelsOf } from './channels.ts'
import { memoriesOf, remindersOf } from './chat-state.ts'
import { definitionsOf } from './definitions.ts'
import { goalsOf } from './goals.ts'
import { hostOf } from './host/host.ts'
import { proxyOf } from './host/proxy.ts'
import { Inbox } from './inbox.ts'
import { loopsOf } from './loops.ts'
import { recordsOf } from './records.ts'
import { sessionsOf } from './sessions.ts'
import type { Engine, EngineOptions, Monitor } from './types.ts'

const ROWS_PER_PRUNE = 1000
const USUAL_GRACE = 5 * SECOND

export function createEngine(options: EngineOptions): Engine {
  const { store, agent, sources, workspaces, logger = consoleLogger } = options
  const clock = new ClockMonitor(options.clock ?? store.clock ?? systemClock)
  const config = withDefaults(options.rules)
  const isZoneAssumed = options.rules?.timezone === undefined && isUtc(config.timezone)
  const channels = new Map<string, Channel>()
  const [stopping, stopped] = [new AbortController(), new AbortController()]
  setMaxListeners(0, stopping.signal, stopped.signal)
  const secrets = [...(options.secrets ?? []), ...(agent.secrets ?? [])]
  const { sanitize, hookSecret } = secretKeeper(secrets, options.hookSecrets)
  const runner = new Runner()
  const logFiles = new ChainLogFiles(options.home)
  const context = (): TxContext => ({
    now: Math.floor(clock.now()),
    config,
    agent,
    sources,
    workspaces,
    workerId: store.workerId,
    values: new Map(),
    isWorkerFull: scheduler.isFull,
    isStarted: scheduler.isStarted,
    liveWorkers: [],
    hookSecret,
    allows: (route, userId) => isAllowed(channels, route, userId),
    access: (route) => channels.get(route?.channel ?? '')?.access,
    lacksZone: (route) =>
      isZoneAssumed && channels.get(route?.channel ?? '')?.asksTimezone === true,
    editWindow: (route) => editWindowOf(channels, route),
  })
  const scheduler: Scheduler = new Scheduler({
    store,
    clock,
    config,
    logger,
    context,
    freeCapacity: () => runner.freeCapacity(runtime),
    committed: (txs, changed) => effects.begin(txs, changed),
    recovery: () => recoveryOf(runtime),
    prune: async (before) => {
      const chains = await store.prune(before, ROWS_PER_PRUNE)
      logFiles
        .remove(chains)
        .catch((error) => logger.warn({ cause: messageOf(error) }, 'old chain logs remain'))
    },
  })
  const runtime: Runtime = {
    store,
    agent,
    sources,
    workspaces,
    config,
    clock,
    logger,
    sanitize,
    hookSecret,
    scheduler,
    channels,
    transcriber: options.transcriber,
    claims: new Claims(),
    notifier: new ChangeNotifier(),
    stopping: stopping.signal,
    stopped: stopped.signal,
  }
  const reader = new Reader(runtime, context)
  const intake = new Intake(runtime)
  const listeners = new Listeners(runtime, intake)
  const effects = new Effects(runtime, runner, reader, listeners, logFiles)
  const eraser = new Eraser(runtime, logFiles)
  const inbox = new Inbox(runtime)
  scheduler.onErased((sessionIds) => agent.onErased?.(sessionIds))

  let markStarted = (): void => {}
  const started = new Promise<void>((resolve) => {
    markStarted = resolve
  })
  let starting: Promise<void> | undefined
  let ending: Promise<void> | undefined

  async function start(): Promise<void> {
    await store.join(peerOf(runtime))
    await resumeSpendingDay(runtime)
    await proveSharing(runtime)
    await relistOldSessions(runtime)
    await clock.start(runtime)
    await releaseDailyLimits(runtime)
    await agent.onStart?.()
    await listeners.start()
    await scheduler.start()
    void eraser.enforceRetention()
    markStarted()
  }

  async function stop(graceMs: number): Promise<void> {
    stopping.abort()
    await starting?.catch(() => {})
    const timeUp = new AbortController()
    if (graceMs > 0) await Promise.race([drain(runtime), sleep(clock, graceMs, timeUp.signal)])
    timeUp.abort()
    stopped.abort()
    runtime.claims.interruptAll()
    await settled()
    await listeners.stop()
    await scheduler.close()
    await Promise.all([store.close(), agent.onStop?.()])
  }

  async function settled(): Promise<void> {
    await scheduler.settled()
    await clock.idle()
    await eraser.idle()
    await listeners.idle()
    await logFiles.idle()
    await scheduler.settled()
  }

  const monitor: Monitor = {
    problem: async () => scheduler.problem ?? store.nextDue().then(() => undefined, messageOf),
    async depths() {
      // Counted first, since a read that ends meanwhile may queue a tick.
      const readingHere = reader.running
      return { ...(await store.depths()), runningHere: runner.running + readingHere, readingHere }
    },
    async behind() {
      const now = Math.floor(clock.now())
      // While this worker has capacity, a due tick is about to start.
      const { total, since } = await store.overdueTicks(scheduler.isFull ? now : -1)
      return { ticks: total, ms: now - (since ?? now) }
    },
    onRun: (listener) => effects.onRun(listener),
    settled,
  }
  return {
    start: () => (starting ??= start()),
    stop: ({ graceMs = USUAL_GRACE } = {}) => (ending ??= stop(graceMs)),
    receive: (inbound) => inbox.receive(inbound),
    press: (inbound) => inbox.press(inbound),
    channels: channelsOf(runtime, inbox, started),
    loops: loopsOf(runtime),
    hooks: intake,
    definitions: definitionsOf(runtime, context),
    goals: goalsOf(runtime),
    approvals: approvalsOf(runtime),
    records: recordsOf(runtime),
    proxy: proxyOf(runtime),
    host: hostOf(runtime),
    sessions: sessionsOf(runtime, eraser),
    reminders: remindersOf(runtime),
    memory: memoriesOf(runtime),
    clock,
    monitor,
  }
}

/** A turn that finishes may begin a delivery, so it waits until nothing follows. */
async function drain({ claims, scheduler }: Runtime): Promise<void> {
  do {
    await claims.emptied()
    await scheduler.settled()
  } while (!claims.isEmpty)
}
