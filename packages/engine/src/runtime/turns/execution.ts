import { setMaxListeners } from 'node:events'
import { isGranted } from '../../core/approvals/grants.ts'
import { notifyDuringTurn } from '../../core/jobs/history.ts'
import type { TurnEnding, TurnPlan, TurnReport } from '../../core/jobs/types.ts'
import { loopOf, originOf, placeInChain, valueKey } from '../../core/session/session.ts'
import { upgradeRead } from '../../core/session/upgrade-watch.ts'
import type { Tally } from '../../core/spending/types.ts'
import type { Read } from '../../core/watches/types.ts'
import type { Turn } from '../../ports/agent.ts'
import { messageOf } from '../../ports/errors.ts'
import type { Json } from '../../ports/json.ts'
import { joinReply } from '../../text/asides.ts'
import { readNews } from '../../text/replies/index.ts'
import { estimateTokens } from '../../text/tokens.ts'
import { wasTyped } from '../../text/typed-urls.ts'
import { bindSendFile, sendFileTool } from '../files/send-file.ts'
import { readFile } from '../files/storage.ts'
import { eventsForHistory } from '../hooks/excerpts.ts'
import { countSeen, withEvents } from '../hooks/turn.ts'
import type { Runtime } from '../runtime.ts'
import { withRead } from '../watches/turn.ts'
import { Stay } from '../workspaces/stay.ts'
import { runAgent } from './closing-report.ts'
import { commandsRun } from './commands-run.ts'
import { FetchPolicy } from './fetch-policy.ts'
import { checkGoal } from './goal-check.ts'
import { bindConversation, readValue, TurnHistory } from './history.ts'
import { Meter } from './meter.ts'
import { ProgressReporter } from './progress.ts'
import { bindAsk } from './questions.ts'
import { sanitizeJson, sanitizeTurn } from './sanitize.ts'
import { checkSteering } from './steering.ts'
import { bindChatTools, bindTools } from './tools.ts'
import { Watchdog } from './watchdog.ts'

/** Shared by all ticks, which no message steers. */
const NEVER = new AbortController().signal
setMaxListeners(0, NEVER)

/** One claimed turn on its way through the agent. */
export class Execution {
  readonly watchdog: Watchdog
  /** Resolves once, when the agent returns or is given up. */
  readonly report: Promise<TurnReport>
  readonly #runtime: Runtime
  readonly #plan: TurnPlan
  readonly #onApprovalWait: (change: 1 | -1) => void
  #resolve: (report: TurnReport) => void = () => {}
  readonly #meter: Meter
  /** Only where a status can show it. */
  readonly #progress: ProgressReporter | undefined
  readonly #stay: Stay | undefined
  readonly #fetching: FetchPolicy
  readonly #history: TurnHistory
  /** What the agent was given, once it was. */
  #sent: string | undefined
  #watchRead: Read | undefined
  #seenEvents: Set<number> | undefined
  #eventExcerpts: TurnReport['eventExcerpts']
  #openApprovals = 0

  /** `onApprovalWait` hears when the turn begins and ends waiting for its host's approval. */
  constructor(runtime: Runtime, plan: TurnPlan, onApprovalWait: (change: 1 | -1) => void) {
    this.#runtime = runtime
    this.#plan = plan
    this.#onApprovalWait = onApprovalWait
    const { workspace } = plan.turn.job
    const stay = workspace ? new Stay(runtime, plan, workspace) : undefined
    const report = new Promise<TurnReport>((resolve) => {
      this.#resolve = resolve
    })
    this.#stay = stay
    this.report = stay ? report.finally(() => stay.leave()) : report
    this.watchdog = new Watchdog(runtime.clock, runtime.config.turnTimeoutMs, () =>
      this.#finish({ outcome: 'aborted' }),
    )
    this.#meter = new Meter(runtime.scheduler, plan, this.watchdog)
    if (plan.turn.job.kind !== 'tick')
      this.#progress = new ProgressReporter(runtime, plan, () => this.#meter.total)
    this.#history = new TurnHistory(runtime, plan)
    this.#fetching = new FetchPolicy(runtime.scheduler, plan)
  }

  start(): void {
    this.watchdog.arm()
    this.#run().then(
      (ending) => this.#finish(ending),
      (error) =>
        this.#finish({
          outcome: 'failed',
          kind: 'other',
          message: this.#runtime.sanitize(messageOf(error)),
        }),
    )
  }

  async #run(): Promise<TurnEnding> {
    const { input, turn } = this.#plan
    if (this.#stay) await this.#stay.enter(this.watchdog)
    switch (input.kind) {
      case 'message': {
        const text = `${input.speaker ? `${input.speaker}: ` : ''}${await this.#readInput()}`
        return this.#runAgent(this.#turn({ text, loopList: input.context }))
      }
      case 'tick': {
        if (turn.job.kind === 'tick' && turn.job.trigger.kind === 'change') {
          this.#watchRead = await this.#storedRead()
          if (!this.#watchRead) throw new Error('what its watch had read is gone')
        }
        return this.#runAgent(
          this.#turn({ text: input.text, textWithoutTools: input.textWithoutTools }),
        )
      }
      case 'step':
        return this.#runAgent(this.#turn({ text: input.text, restated: input.restated }))
      case 'check':
        return checkGoal(this.#runtime, input.check, this.#turn({ text: '' }))
      case 'answer': {
        const resume = { state: await this.#readInput(), approved: input.approved }
        this.#watchRead = await this.#storedRead()
        return this.#runAgent(this.#turn({ text: '', resume }))
      }
    }
  }

  async #runAgent(given: Turn): Promise<TurnEnding> {
    if (this.watchdog.reason) return { outcome: 'aborted' }
    const read = this.#watchRead
    const turn = sanitizeTurn(await this.#withPayload(given), this.#runtime.sanitize)
    this.#sent = turn.text
    if (read) await this.#fetching.noteWatched(read)
    return this.#history.merge(await runAgent(this.#runtime, turn))
  }

  async #withPayload(turn: Turn): Promise<Turn> {
    const { job } = this.#plan.turn
    if (job.kind !== 'tick' || job.trigger.kind !== 'event')
      return this.#watchRead ? withRead(this.#runtime, turn, this.#watchRead) : turn
    this.#eventExcerpts = await eventsForHistory(this.#runtime, job.loop.id, job.trigger)
    this.#seenEvents = new Set()
    const { timezone } = this.#plan
    return withEvents(this.#runtime, turn, job.loop.id, job.trigger, timezone, this.#seenEvents)
  }

  async #storedRead(): Promise<Read | undefined> {
    const loop = loopOf(this.#plan.turn.job)
    const stored =
      loop && (await readValue<Read>(this.#runtime, this.#plan.sessionId, valueKey.read(loop.id)))
    return stored && upgradeRead(stored)
  }

  /** A message's text, or a parked turn's state. */
  async #readInput(): Promise<Json> {
    const stored = await readValue<Json>(
      this.#runtime,
      this.#plan.sessionId,
      valueKey.turn(this.#plan.turn.id),
    )
    if (stored === undefined) throw new Error('what was stored for it is unreadable')
    return stored
  }

  #turn(input: Pick<Turn, 'text' | 'restated' | 'textWithoutTools' | 'loopList' | 'resume'>): Turn {
    const { sessionId, agentId, prompt, guidance, canAsk, namedHosts, grants, turn } = this.#plan
    const { watchdog } = this
    const { scheduler, sanitize } = this.#runtime
    const { job } = turn
    const { route, rights } = job
    const sendFile = bindSendFile(this.#runtime, sessionId, turn.id)
    // A Chat Completions client has no way to receive a file.
    const offersFiles = this.#runtime.agent.handlesFiles && rights.kind !== 'client'
    const files = job.kind === 'user' ? job.files : undefined
    // Field by field: V8 builds a large object several times slower after a spread.
    return {
      text: input.text,
      restated: input.restated,
      textWithoutTools: input.textWithoutTools,
      loopList: input.loopList,
      resume: input.resume,
      id: turn.id,
      sessionId,
      agentId,
      origin: originOf(job),
      route,
      loop: job.kind === 'tick' ? { name: job.loop.name, tick: job.n } : undefined,
      model: this.#plan.model,
      timezone: this.#plan.timezone,
      timeoutMs: this.#runtime.config.turnTimeoutMs,
      display: route && this.#runtime.channels.get(route.channel)?.display,
      prompt,
      guidance,
      canAsk,
      rights,
      workspace: this.#stay?.workspace,
      namedHosts,
      signal: watchdog.signal,
      files: files?.map((file) => ({ ...file, read: () => readFile(this.#runtime, file.id) })),
      sendFile,
      tools: [
        ...bindTools(this.#runtime.scheduler, sessionId, turn.id),
        ...bindChatTools(this.#runtime, sessionId, turn.id),
        ...(offersFiles ? [sendFileTool(sendFile, this.#stay?.workspace)] : []),
      ],
      wasTyped: (url) => wasTyped(this.#plan.typedUrls, url),
      mayFetch: (url, call) => this.#fetching.allows(url, call),
      noteFetched: (url, page) => this.#fetching.noteFetched(url, page),
      isGranted: (call) => isGranted(grants, call, this.#runtime.agent),
      history: () => this.#history.read(),
      noteModel: (use) => {
        this.#meter.answeredBy = sanitizeJson(use, sanitize)
      },
      spend: (usage) => {
        this.#meter.spend(usage)
        this.#progress?.report({})
      },
      progress: (update) => this.#progress?.report(update),
      checkSteering: () => checkSteering(scheduler, this.#plan, watchdog),
      steered: job.kind === 'tick' ? NEVER : watchdog.steered,
      checkBudget: () => this.#meter.check(),
      notify: (notice) =>
        scheduler.persist({
          sessionId,
          apply: (tx) => notifyDuringTurn(tx, turn.id, sanitize(notice)),
        }),
      holdForApproval: () => this.#awaitApproval(),
      holdTimeout: () => {
        watchdog.disarm()
        return () => watchdog.arm()
      },
      ask: bindAsk(this.#runtime, this.#plan, watchdog, () => this.#awaitApproval()),
      conversation: bindConversation(this.#runtime, this.#plan),
    }
  }

  #awaitApproval(): () => void {
    let isReleased = false
    this.#openApprovals += 1
    if (this.#openApprovals === 1) this.#setAwaitingApproval(true)
    return () => {
      if (isReleased) return
      isReleased = true
      this.#openApprovals -= 1
      if (this.#openApprovals === 0) this.#setAwaitingApproval(false)
    }
  }

  #setAwaitingApproval(isWaiting: boolean): void {
    const { sessionId, turn } = this.#plan
    if (this.watchdog.isOver) return
    if (isWaiting) this.watchdog.disarm()
    else this.watchdog.arm()
    this.#onApprovalWait(isWaiting ? 1 : -1)
    void this.#runtime.scheduler.persist({
      sessionId,
      routine: true,
      apply: ({ session: { running } }) => {
        if (running?.id === turn.id) running.awaitsApproval = isWaiting || undefined
      },
    })
  }

  #finish(returned: TurnEnding): void {
    const { reason } = this.watchdog
    if (!this.watchdog.finish()) return
    this.#progress?.stop()
    if (this.#openApprovals > 0) this.#onApprovalWait(-1)
    const isCut = returned.outcome === 'failed' || returned.outcome === 'parked'
    const memory = isCut ? returned.memory : undefined
    const { limit } = this.#meter
    // What the model had said when it reached a budget is paid for, so it is delivered.
    const said = joinReply(returned.outcome === 'failed' ? (returned.asides ?? []) : [])
    const isAnswered = returned.outcome === 'replied' && returned.text !== ''
    const overBudget =
      limit && (isAnswered ? returned : { outcome: 'over_budget' as const, limit, memory })
    const ending = overBudget || (reason ? { outcome: reason, memory } : returned)
    const request = this.#plan.turn.job.kind === 'user' ? this.#sent : undefined
    this.#resolve({
      ending,
      request,
      read: this.#watchRead,
      eventsSeen: this.#seenEvents && countSeen(this.#seenEvents),
      eventExcerpts: this.#eventExcerpts,
      answeredBy: this.#meter.answeredBy,
      commands: placeInChain(this.#plan.turn.job) && commandsRun(returned, this.#runtime.sanitize),
      unfinishedReply: readNews(said),
      ...(this.#meter.total ?? this.#estimate(returned)),
    })
  }

  #estimate(returned: TurnEnding): Tally {
    const neverRan =
      returned.outcome === 'failed' && returned.kind !== 'other' && !this.watchdog.reason
    if (this.#sent === undefined || neverRan) {
      return { tokens: 0, estimated: false }
    }
    const reply = returned.outcome === 'replied' ? returned.text : ''
    return { tokens: estimateTokens(this.#sent) + estimateTokens(reply), estimated: true }
  }
}
