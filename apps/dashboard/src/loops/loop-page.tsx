import type { LoopView, Run } from '@loopgate/middleware/responses'
import type { VNode } from 'preact'
import { Approvals } from '../approvals/approvals.tsx'
import { Grants } from '../approvals/grants.tsx'
import { type Api, ApiError, json } from '../gateway/api.ts'
import { now } from '../gateway/clock.ts'
import { useLive } from '../gateway/use-live.ts'
import { SessionLink } from '../sessions/session-link.tsx'
import { type Markdown, useMarkdown } from '../sessions/use-markdown.ts'
import { Badge, outcomeOf } from '../ui/badge.tsx'
import { Cost, costOf } from '../ui/cost.tsx'
import { duration, whole } from '../ui/format.ts'
import { Pager, usePaging } from '../ui/pager.tsx'
import { Empty, Fact, Heading, Missing, Panel, Progress } from '../ui/panel.tsx'
import { Time } from '../ui/time.tsx'
import { Controls } from './controls.tsx'
import { EditLoopButton } from './edit-loop.tsx'
import { Hook } from './hook.tsx'
import { TickEvents } from './hook-events.tsx'
import { Settings } from './settings.tsx'
import { ModelNote } from './setup.tsx'
import { hasEnded, isAlarm, NextTick, nextStartsOf, State, Strip, scheduleOf } from './standing.tsx'
import { savingOf, Watch } from './watch.tsx'

const PAGE_SIZE = 25
/** A start that is later than this is worth a mention. */
const LATE_MS = 1000
/** What comes to a hook is not in the event stream, where a flood would crowd out all else. */
const HOOK_REFRESH_MS = 2000

/** `item` is a loop's id, or a name, which means the latest loop to have it. */
export function LoopPage({ sessionId, item }: { sessionId: string; item: string }): VNode {
  const found = useLive({
    key: [sessionId, item],
    load: async (api) => ({
      loop:
        (await findLoop(api, sessionId, { id: item })) ??
        (await findLoop(api, sessionId, { name: item })),
    }),
    isChangedBy: (event) => event.sessionId === sessionId,
    changesAt: ({ loop }) => (loop ? changesOf(loop) : []),
  })
  if (!found.data) return <Progress of={found} />
  const { loop } = found.data
  if (!loop)
    return (
      <Missing title="No such loop">
        This session has none, or it ended too long ago to be kept.
      </Missing>
    )

  const below = (
    <p class="meta">
      <SessionLink sessionId={loop.sessionId} />
      <span>{scheduleOf(loop)}</span>
      {loop.cron && <code>cron {loop.cron}</code>}
    </p>
  )
  return (
    <>
      <Heading title={loop.name === 'default' ? 'Loop' : `Loop “${loop.name}”`} below={below}>
        {!hasEnded(loop) && <Controls loop={loop} />}
        {!hasEnded(loop) && <EditLoopButton loop={loop} />}
      </Heading>
      <Progress of={found} />
      {!hasEnded(loop) && !loop.say && <ModelNote />}
      {!hasEnded(loop) && <Approvals sessionId={sessionId} />}
      <Summary loop={loop} />
      <Watch loop={loop} />
      <Hook key={`hook ${loop.id}`} loop={loop} />
      <Settings loop={loop} />
      {loop.note && (
        <Panel title="The model’s note">
          <p class="note prose" dir="auto">
            {loop.note}
          </p>
        </Panel>
      )}
      <Grants sessionId={sessionId} name={loop.name} grants={loop.grants} />
      <History key={loop.id} loop={loop} />
    </>
  )
}

function changesOf(loop: LoopView): number[] {
  return [...nextStartsOf([loop]), ...(loop.hook?.url ? [now() + HOOK_REFRESH_MS] : [])]
}

function nextTitleOf(loop: LoopView): string {
  if (isAlarm(loop)) return 'Next alarm'
  return loop.say ? 'Next reminder' : loop.watch ? 'Next check' : 'Next tick'
}

function Summary({ loop }: { loop: LoopView }): VNode {
  const isFree = loop.say && loop.tokens === 0
  return (
    <section class="card" aria-label="Summary">
      <p class="prompt prose" dir="auto">
        {loop.prompt}
      </p>
      <dl class="facts">
        <Fact title="State">
          <State loop={loop} />
        </Fact>
        {!loop.reason && (
          <Fact title={nextTitleOf(loop)}>
            <NextTick loop={loop} />
          </Fact>
        )}
        <Fact title="Ticks">{whole(loop.ticks)}</Fact>
        {!isFree && (
          <Fact title="Tokens">
            {whole(loop.tokens)}
            {loop.tokensEstimated && ', estimated'}
          </Fact>
        )}
        {!isFree && loop.cost !== null && <Fact title="Cost">{costOf(loop)}</Fact>}
        <Fact title="Started">
          <Time at={loop.createdAt} />
        </Fact>
        {loop.endsAt && (
          <Fact title={hasEnded(loop) ? 'Ended' : 'Ends'}>
            <Time at={loop.endsAt} />
          </Fact>
        )}
        <Fact title="Recent ticks">
          <Strip loop={loop} />
        </Fact>
        {!loop.watch && loop.savedTicks > 0 && <Fact title="Saved">{savingOf(loop)}</Fact>}
      </dl>
    </section>
  )
}

function History({ loop }: { loop: LoopView }): VNode {
  const paging = usePaging('ticks')
  const { cursor } = paging
  const page = useLive({
    key: [cursor],
    load: (api) =>
      json(
        api.loops[':sessionId'].history.$get({
          param: { sessionId: loop.sessionId },
          query: { id: loop.id, cursor, limit: PAGE_SIZE },
        }),
      ),
    isChangedBy: ({ type, sessionId }) => !cursor && type === 'run' && sessionId === loop.sessionId,
  })
  const runs = page.data?.runs
  const markdown = useMarkdown(runs?.filter(({ outcome }) => outcome === 'ok').length ?? 0)
  return (
    <Panel title="History">
      <Progress of={page} />
      {runs?.length === 0 && <Empty icon="loop" title="No ticks to show yet" />}
      {runs && runs.length > 0 && (
        <table class="rows ticks" aria-busy={page.isBehind}>
          <thead>
            <tr>
              <th>Tick</th>
              <th>Started</th>
              <th>Outcome</th>
              <th>Summary</th>
              <th class="number">Took</th>
              <th class="number">Tokens</th>
            </tr>
          </thead>
          <tbody>
            {runs.map((run) => (
              <Tick key={run.turnId} run={run} markdown={markdown} />
            ))}
          </tbody>
        </table>
      )}
      <Pager name="ticks" paging={paging} page={page} isNewestFirst />
    </Panel>
  )
}

interface TickProps {
  run: Run
  markdown?: Markdown
}

function Tick({ run, markdown }: TickProps): VNode {
  const { lateMs = 0 } = run
  return (
    <tr>
      <td class="n muted">{run.n === undefined ? '–' : `#${run.n}`}</td>
      <td class="when">
        <Time at={run.startedAt} />
        {lateMs > LATE_MS && <p class="hint">{duration(lateMs)} late</p>}
      </td>
      <td class="outcome">
        <Badge {...outcomeOf(run.outcome)} />
      </td>
      <td class="summary">
        <TickSummary run={run} markdown={markdown} />
      </td>
      <td class="number took">{duration(run.durationMs)}</td>
      <td class="number cost">
        <span class="tokens">
          {run.estimated && '~'}
          {whole(run.tokens)}
        </span>
        <Cost of={run} />
      </td>
    </tr>
  )
}

function TickSummary({ run, markdown }: TickProps): VNode {
  const { outcome, summary, rule, alarm, unreadable, change } = run
  // These say nothing that the outcome or the list of sources does not.
  const isRepeated = (outcome === 'unreadable' && unreadable) || summary === 'NO_REPLY'
  const formatted = outcome === 'ok' && summary ? markdown?.renderMarkdown(summary) : undefined
  return (
    <>
      <div
        class={formatted ? 'prose markdown' : 'prose'}
        title={rule && `Read by the rule ${rule}`}
      >
        {!isRepeated && (formatted ?? summary)}
      </div>
      {alarm && <p class="bad toned">{alarm}</p>}
      {unreadable?.map(({ name, failure }, index) => (
        <p key={index} class="bad toned prose">
          Could not read {name}: {failure}
        </p>
      ))}
      {change && (
        <details>
          <summary>The change</summary>
          <pre class="excerpt prose">{change}</pre>
        </details>
      )}
      <TickEvents run={run} />
    </>
  )
}

/** Undefined if there never was one. */
async function findLoop(
  api: Api,
  sessionId: string,
  query: { id: string } | { name: string },
): Promise<LoopView | undefined> {
  try {
    return await json(api.loops[':sessionId'].$get({ param: { sessionId }, query }))
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return undefined
    throw error
  }
}
