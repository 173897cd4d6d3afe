import { createRoute, z } from '@hono/zod-openapi'
import type { Engine } from '@loopgate/engine'
import { json, jsonBody, newApi, refusals, sessionParams } from './describe.ts'

const tags = ['Sessions']

const reminder = z.object({
  name: z.string().describe("Its loop's name"),
  loopId: z.string(),
  text: z.string(),
  repeatsAt: z.iso.datetime().nullable().describe('When a snooze or `--nag` sends it again'),
  done: z.boolean().describe('It was marked done, and can still be snoozed'),
})
const which = z.object({
  name: z
    .string()
    .min(1)
    .max(64)
    .optional()
    .describe("A loop's name, or `all`. Default: the last reminder"),
  loopId: z.string().min(1).max(64).optional().describe('Overrules `name`'),
})
const answered = {
  200: json('What the command would reply', z.object({ reply: z.string() })),
  ...refusals,
}

const listReminders = createRoute({
  method: 'get',
  path: '/api/sessions/{sessionId}/reminders',
  operationId: 'listReminders',
  summary: 'List the reminders that were sent and can be answered',
  tags,
  request: { params: sessionParams },
  responses: { 200: json('Oldest first', z.object({ reminders: z.array(reminder) })), ...refusals },
})

const done = createRoute({
  method: 'post',
  path: '/api/sessions/{sessionId}/reminders/done',
  operationId: 'markReminderDone',
  summary: "End a reminder's repeats",
  tags,
  request: { params: sessionParams, body: jsonBody('Which one', which.strict()) },
  responses: answered,
})

const time = z.string().min(1).max(100).describe('Such as `10m` or `tomorrow 9am`')

const snooze = createRoute({
  method: 'post',
  path: '/api/sessions/{sessionId}/reminders/snooze',
  operationId: 'snoozeReminder',
  summary: 'Send a reminder again later',
  tags,
  request: {
    params: sessionParams,
    body: jsonBody('Which one, and when', which.extend({ time }).strict()),
  },
  responses: answered,
})

const memory = z.object({ text: z.string().describe('At most 4,000 characters. Empty for none') })

const newMemory = memory.extend({
  previous: z.string().optional().describe('Answer 409 unless the notes are still this text'),
})

const getMemory = createRoute({
  method: 'get',
  path: '/api/sessions/{sessionId}/memory',
  operationId: 'getMemory',
  summary: "Show the chat's lasting notes",
  tags,
  request: { params: sessionParams },
  responses: { 200: json('The notes', memory), ...refusals },
})

const setMemory = createRoute({
  method: 'post',
  path: '/api/sessions/{sessionId}/memory',
  operationId: 'setMemory',
  summary: "Replace or clear the chat's lasting notes",
  tags,
  request: { params: sessionParams, body: jsonBody('The new notes', newMemory) },
  responses: { 200: json('The notes as stored', memory), ...refusals },
})

export function chatStateApi({ reminders, memory }: Engine) {
  return newApi()
    .openapi(listReminders, async (c) =>
      c.json({ reminders: await reminders.list(c.req.valid('param').sessionId) }, 200),
    )
    .openapi(done, async (c) => {
      const { name, loopId } = c.req.valid('json')
      const reply = await reminders.done(c.req.valid('param').sessionId, name, loopId)
      return c.json({ reply }, 200)
    })
    .openapi(snooze, async (c) => {
      const { time, name, loopId } = c.req.valid('json')
      return c.json(
        { reply: await reminders.snooze(c.req.valid('param').sessionId, time, name, loopId) },
        200,
      )
    })
    .openapi(getMemory, async (c) =>
      c.json({ text: await memory.get(c.req.valid('param').sessionId) }, 200),
    )
    .openapi(setMemory, async (c) => {
      const { text, previous } = c.req.valid('json')
      return c.json({ text: await memory.set(c.req.valid('param').sessionId, text, previous) }, 200)
    })
}
