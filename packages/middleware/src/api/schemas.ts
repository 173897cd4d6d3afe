import { z } from '@hono/zod-openapi'
import type {
  ApprovalView,
  ChainLog,
  DayUsage,
  ErrorBody,
  LoopView,
  Message,
  Run,
} from './responses.ts'

// What the API returns. `satisfies` keeps each schema in step with the engine's type.

const time = z.iso.datetime()
const epochMs = z.int().describe('Epoch milliseconds')
const cost = z.number().nullable().describe('US dollars; null without a price')
const costPartial = z.boolean().describe('Some tokens had no price, so `cost` is only a part')
const origin = z.enum(['user', 'loop', 'continuation'])
const outcome = z.enum([
  'ok',
  'silent',
  'unchanged',
  'unreadable',
  'parked',
  'empty',
  'failed',
  'timeout',
  'aborted',
  'interrupted',
])

export const next = z.string().nullable().describe('The cursor of the following page')

export const errorSchema = z
  .object({ error: z.object({ message: z.string(), code: z.string() }) })
  .openapi('Error') satisfies z.ZodType<ErrorBody>

export const loopSchema = z
  .object({
    id: z.string().describe('Tells it from earlier and later loops of its name'),
    sessionId: z.string(),
    name: z.string(),
    owner: z
      .object({ id: z.string(), name: z.string().nullable() })
      .nullish()
      .describe("A user of the session's channel. Null for the operator's"),
    state: z.enum(['scheduled', 'running', 'paused', 'overridden', 'terminated']),
    reason: z.string().nullable().describe('A code such as `completed`'),
    detail: z.string().nullable().describe('The reason, or what the next tick waits for, in words'),
    prompt: z.string(),
    interval: z.string().nullable(),
    cron: z.string().nullable(),
    timezone: z.string().nullable(),
    schedule: z.string().describe('The whole schedule in words, with its window and zone'),
    scheduleFields: z
      .object({ interval: z.string(), between: z.string(), days: z.string(), tz: z.string() })
      .partial()
      .optional()
      .describe('The schedule as the fields of an edit. Each can be changed without the others'),
    say: z.boolean().describe('A reminder, which makes no model call'),
    model: z.string().nullable().describe("Null for the gateway's own"),
    fresh: z.boolean(),
    quiet: z.boolean().optional(),
    forever: z.boolean().optional(),
    until: z.string().nullish(),
    options: z
      .record(
        z.string(),
        z.union([z.boolean(), z.number(), z.string(), z.array(z.string())]).optional(),
      )
      .optional()
      .describe('Its options as the fields of a request, except those that are part of `schedule`'),
    createdAt: time,
    nextRunAt: time.nullable().describe('Null also when a limit ends the loop first'),
    endsAt: time.nullish().describe('When it ended, or when `for` will end it'),
    ticking: z.boolean().optional().describe('A tick runs now, as one still may in a paused loop'),
    queuedRun: z
      .object({ delay: z.string().nullable().describe('Why it cannot start at once') })
      .nullish()
      .describe('A tick that was asked for and has not started'),
    ticks: z.int(),
    tokens: z.int(),
    tokensEstimated: z.boolean(),
    cost,
    costPartial,
    savedTicks: z.int().describe('Slots that `onChange` answered without the model'),
    savedTokens: z.int(),
    savedCost: cost,
    grants: z.array(z.string()).describe('The start of each call approved with `always`'),
    watch: z
      .object({
        sources: z.array(
          z.object({
            kind: z.enum(['url', 'command', 'call']),
            name: z.string(),
            failure: z.string().nullable().describe('Why it cannot be read'),
            failingSince: time.nullish().describe('The first of the present failed reads'),
            warning: z.string().nullish().describe('Why the watch may miss a change in it'),
            rendered: z.boolean().optional().describe('It is read in a browser'),
          }),
        ),
        ignore: z.array(z.string()),
        only: z.array(z.string()),
        lastChange: z.object({ at: time, difference: z.string() }).nullable(),
        savesNothing: z.string().nullish().describe('Why every check calls the model at present'),
      })
      .nullish()
      .describe('Null unless the loop has `watch` or `onChange`'),
    hook: z
      .object({
        url: z
          .string()
          .nullable()
          .describe('Where to post events. Keep it secret. Null once the loop has ended'),
        received: z.int(),
        dropped: z.int().describe('Those of the received events that `if` dropped'),
        waiting: z.int(),
        lastEventAt: time.nullable(),
        alarmed: z.boolean().describe('With `expect`: no event has come since the alarm'),
        ntfyFailure: z.string().nullable().describe('Why the `ntfy` topic cannot be read'),
      })
      .nullish()
      .describe('Null unless the loop has `hook`'),
    note: z.string().nullish().describe('What the model keeps with `loop_note`'),
    limit: z.string().describe('The bound that applies, in words'),
    recent: z.array(outcome).describe('The last ticks, oldest first'),
  })
  .openapi('Loop') satisfies z.ZodType<LoopView>

export const eventExcerptSchema = z.object({
  at: time.optional(),
  name: z.string().optional().describe("The sender's name for its kind"),
  text: z.string().describe('Its start, or the line that went to the chat with no model call'),
  length: z.int().optional().describe('Of its whole text, in characters'),
})

export const runSchema = z
  .object({
    turnId: z.string(),
    origin,
    loop: z.string().optional(),
    n: z.int().optional(),
    outcome,
    startedAt: time,
    durationMs: z.number(),
    lateMs: z.number().optional(),
    events: z.int().optional().describe('How many events the tick was given'),
    eventExcerpts: z.array(eventExcerptSchema).optional().describe('The first 20 of them at most'),
    alarm: z.string().optional().describe('With `expect`: the alarm that the tick raised'),
    change: z.string().optional().describe('The start of the change that a watch found'),
    unreadable: z
      .array(z.object({ name: z.string(), failure: z.string() }))
      .optional()
      .describe('The first five sources that a watch could not read'),
    model: z.string().optional().describe('The model that answered last, if the agent names it'),
    tokens: z.int(),
    estimated: z.boolean().optional(),
    cost,
    costPartial: costPartial.optional(),
    summary: z.string().describe("The reply's first line, or what went wrong"),
    rule: z.string().optional().describe('The rule that read the reply'),
  })
  .openapi('Run') satisfies z.ZodType<Run>

export const messageSchema = z
  .object({
    id: z.int(),
    role: z.enum(['user', 'assistant', 'notice']),
    origin,
    text: z.string(),
    at: time,
    loop: z.string().optional(),
    loopId: z.string().optional(),
    files: z
      .array(z.object({ id: z.string(), name: z.string(), mediaType: z.string(), size: z.int() }))
      .optional(),
    author: z
      .object({ id: z.string(), name: z.string().optional() })
      .optional()
      .describe("Who wrote a user's message, if its channel says so"),
  })
  .openapi('Message') satisfies z.ZodType<Message>

const changedLines = z.int().nullable().describe('Lines; null for a binary file')

const progressSchema = z
  .object({
    id: z.string(),
    state: z.enum(['working', 'waiting', 'ended']),
    startedAt: time,
    goal: z
      .object({
        condition: z.string(),
        step: z.int(),
        max: z.int(),
        action: z.string(),
        failure: z.string().optional().describe('One line of the last check, if that failed'),
      })
      .nullable(),
    activity: z.string().describe('What it does or waits for, in words'),
    plan: z.array(
      z.object({ text: z.string(), status: z.enum(['pending', 'in_progress', 'completed']) }),
    ),
    tokens: z.int(),
    estimated: z.boolean().optional(),
    cost,
    costPartial: costPartial.optional(),
    waitingMessages: z.int(),
    waitingApprovals: z.int(),
  })
  .describe('How a running goal stands, as in a `progress` event')

export const chainSchema = z
  .object({
    chainId: z.string(),
    sessionKey: z.string(),
    agentId: z.string(),
    startedAt: epochMs,
    endedAt: epochMs,
    stopReason: z.string(),
    totalTurns: z.int().describe('Continuations, and answers to the messages that steered a goal'),
    iterations: z.array(
      z.object({
        n: z.int(),
        action: z.string(),
        enqueuedAt: epochMs,
        startedAt: epochMs.optional().describe('When its turn began'),
        endedAt: epochMs.optional().describe('When its turn ended'),
        result: z.string(),
        kind: z
          .enum(['recheck', 'verify', 'message'])
          .optional()
          .describe('Set if it does not count against `max`'),
        waitMs: z.number().optional().describe('How long it was put off'),
        reply: z.string().optional().describe('The end of its reply'),
        message: z.string().optional().describe("The start of the user's message that it answers"),
        commands: z
          .array(z.object({ command: z.string(), ending: z.string().optional() }))
          .optional()
          .describe('The last 12 commands that it ran'),
        earlierCommands: z.int().optional().describe('How many more it ran'),
        check: z
          .object({
            met: z.boolean(),
            reason: z.string().describe("The verdict, or a failed command's failing lines"),
            endedAt: epochMs.optional(),
          })
          .optional(),
      }),
    ),
    omitted: z
      .object({ messages: z.int(), turns: z.int() })
      .optional()
      .describe(
        "`iterations` keeps a goal's last 20 messages. These are the others, and the turns that they took, which the totals include",
      ),
    errors: z.array(z.string()),
    because: z
      .string()
      .optional()
      .describe('The rule that stopped it, or holds its goal: `finished`, `question`, `blocked`'),
    request: z.string().optional().describe('The start of the message that began it'),
    firstReply: z.string().optional().describe('The end of the reply to that message'),
    lastReply: z.string().optional().describe("The end of the agent's last reply"),
    tokens: z.int().optional(),
    estimated: z.boolean().optional(),
    cost: cost.optional(),
    costPartial: costPartial.optional(),
    goal: z
      .object({
        condition: z.string(),
        check: z.string().optional(),
        workspace: z.string().optional(),
        checkedBy: z.enum(['command', 'model', 'agent']),
        max: z.int(),
        budget: z.int().optional().describe('Tokens'),
        costBudget: z.number().optional().describe('US dollars'),
      })
      .optional(),
    owner: loopSchema.shape.owner,
    changes: z
      .object({
        from: z.string().optional().describe("The git tree at the goal's start"),
        to: z.string().optional().describe('The git tree after its last turn'),
        files: z
          .array(z.object({ path: z.string(), added: changedLines, removed: changedLines }))
          .describe('The first 20'),
        total: z.object({ files: z.int(), added: z.int(), removed: z.int() }),
        isPending: z.boolean().optional().describe('A turn is changing them'),
        problem: z.string().optional().describe('Why they are not known'),
      })
      .optional()
      .describe('What its goal changed in a workspace'),
    progress: progressSchema.optional(),
    waiting: z
      .object({
        for: z.enum(['time', 'machine', 'model', 'user']),
        until: epochMs.nullable(),
      })
      .optional()
      .describe('What its next turn waits for; `until` is null for a goal on hold'),
    grants: z.array(z.string()).optional().describe('While it runs: calls approved with `always`'),
  })
  .openapi('Chain') satisfies z.ZodType<ChainLog>

export const approvalSchema = z
  .object({
    id: z.string(),
    sessionId: z.string(),
    origin,
    loop: z.string().optional(),
    tool: z.string(),
    input: z.unknown().describe("The tool's whole arguments"),
    proposal: z.string().optional().describe('For `loop_command`: what it would do, in words'),
    reason: z.string().optional().describe('Why the model wants it, in its own words'),
    state: z.enum(['waiting', 'approved', 'denied', 'lapsed']),
    requestedAt: time,
    expiresAt: time,
    answeredBy: z.string().optional().describe('Who answered it, and through which channel'),
    reply: z
      .string()
      .optional()
      .describe('Once answered: whether and when the call runs, in words'),
  })
  .openapi('Approval') satisfies z.ZodType<Omit<ApprovalView, 'input'>>

export const daySchema = z
  .object({
    day: z.iso.date(),
    turns: z.int(),
    tokens: z.int(),
    tokensEstimated: z.boolean().optional(),
    cost,
    costPartial,
    savedTokens: z.int(),
    savedCost: cost,
  })
  .openapi('DayUsage') satisfies z.ZodType<DayUsage>
