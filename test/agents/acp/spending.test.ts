import { once } from 'node:events'
import type { SessionUpdate } from '@agentclientprotocol/sdk'
import { SECOND } from '@loopgate/engine'
import { expect, test } from 'vitest'
import { chunk, type Prompt } from '../../fakes/acp-agent.ts'
import { processesIn, startWithFake } from './stage.ts'

const PATIENT = { timeout: 30_000 }
/** Makes the fake pass for an agent that is known to report its cost. */
const CLAUDE = { command: ': claude-agent-acp ; ' }

const usage = (used: number, amount?: number): SessionUpdate => ({
  sessionUpdate: 'usage_update',
  used,
  size: 1e6,
  cost: amount === undefined ? undefined : { amount, currency: 'USD' },
})
const ended = (totalTokens: number) => ({ stopReason: 'end_turn' as const, usage: { totalTokens } })
const toolRan = (toolCallId: string): SessionUpdate => ({
  sessionUpdate: 'tool_call',
  toolCallId,
  title: 'shell',
  status: 'completed',
})

async function untilCanceled({ signal }: Prompt) {
  if (!signal.aborted) await once(signal, 'abort')
  return { stopReason: 'cancelled' as const }
}

test('a rising cost cancels the agent at the budget, which needs no earlier turn', async () => {
  const { say, next, rest } = await startWithFake(async (prompt) => {
    for (const total of [0.4, 0.8, 1.2]) await prompt.update(usage(1000, total))
    return untilCanceled(prompt)
  }, CLAUDE)
  expect(await say('/loop 1h --now --budget $1 work')).toMatch(/^Loop started/)
  expect(await next()).toContain('budget')
  await rest()
  expect(await say('/loop history')).toContain('$1.20')
})

test('tokens cancel it too, also at a list price', async () => {
  const script = async (prompt: Prompt) => {
    for (const n of [1, 2, 3]) {
      await prompt.update(usage(40_000 + n))
      await prompt.update(toolRan(`${n}`))
    }
    return untilCanceled(prompt)
  }
  for (const budget of ['100k', '$1']) {
    const { say, next } = await startWithFake(script, { price: { input: 10, output: 10 } })
    await say(`/loop 1h --now --budget ${budget} work`)
    expect(await next()).toContain('budget')
  }
})

test('an agent that ignores the cancel is killed', async () => {
  // It can come and go between two polls, so it is counted at the cancel.
  let aliveAtCancel = 0
  const { say, clock, home } = await startWithFake(async (prompt) => {
    await prompt.update(usage(1000, 2))
    await untilCanceled(prompt)
    aliveAtCancel = processesIn(home).length
    void clock.advance(3 * SECOND)
    return new Promise(() => {})
  }, CLAUDE)
  await say('/loop 1h --now --budget $1 work')
  await expect.poll(() => aliveAtCancel, PATIENT).toBeGreaterThan(0)
  await expect.poll(() => processesIn(home), PATIENT).toEqual([])
})

test('a complete reply is delivered, though its cost reached the budget', async () => {
  const { say, next } = await startWithFake(async ({ update }) => {
    await update(chunk('The answer.'))
    await update(usage(1000, 2))
    return ended(1000)
  }, CLAUDE)
  await say('/loop 1h --now --budget $1 work')
  expect(`${await next()}`).toContain('The answer.')
})

test('what was booked during a turn, or at the list price, is not booked again', async () => {
  const { say, next, rest } = await startWithFake(
    async ({ update, past }) => {
      await update(usage(1000))
      await update(toolRan('1'))
      await update(usage(2000, [0.25, undefined, 1][past.length]))
      await update(chunk(`Report ${past.length}.`))
      return ended(3000)
    },
    { price: { input: 100, output: 100 } },
  )
  await say('/loop 1h work')
  for (let tick = 0; tick < 3; tick++) {
    await say('/loop run')
    await next()
    await rest()
  }
  expect(await say('/loop status')).toMatch(/9,000 tokens \(\$1\.00\)/)
})

test('a budget in dollars is refused once a known agent has ended a turn with no cost', async () => {
  const { say, ask } = await startWithFake(async ({ update }) => {
    await update(chunk('OK.'))
    return ended(1000)
  }, CLAUDE)
  await ask('hello')
  expect(await say('/loop 1h --budget $1 work')).toContain('no price is known')
})

test('the question for the result of a loop that ended books only its own cost', async () => {
  const { say, next, rest } = await startWithFake(async ({ update, past, callTool }) => {
    if (past.length === 0) await callTool('loop_control', { status: 'complete' })
    else await update(chunk('It shipped.'))
    await update(usage(1000, past.length + 1))
    return ended(1000)
  })
  await say('/loop 1h --now work')
  expect(await next()).toMatch(/^It shipped/)
  await rest()
  expect(await say('/loop history')).toContain('$2.00')
})
