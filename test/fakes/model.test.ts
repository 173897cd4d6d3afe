import OpenAI from 'openai'
import { expect, onTestFinished, test } from 'vitest'
import { type Script, startFakeModel } from './model.ts'

async function setUp(script: Script) {
  const model = await startFakeModel(script, { key: 'right' })
  onTestFinished(model.close)
  const client = new OpenAI({ baseURL: model.url, apiKey: 'right', maxRetries: 0 })
  return { model, client }
}
const ask = { model: 'm', messages: [{ role: 'user' as const, content: 'hi' }] }

test('the official client reads the same answer streamed and whole', async () => {
  const { client } = await setUp(({ user }) => ({
    text: `You said ${user} 😀`,
    calls: [{ tool: 'look', input: { at: 'CI' }, id: 'c1' }],
    usage: { input: 7, output: 3 },
  }))
  const streamed = client.chat.completions.stream({
    ...ask,
    stream_options: { include_usage: true },
  })
  for (const completion of [
    await client.chat.completions.create(ask),
    await streamed.finalChatCompletion(),
  ]) {
    expect(completion.choices[0]?.message).toMatchObject({
      content: 'You said hi 😀',
      tool_calls: [{ id: 'c1', function: { name: 'look', arguments: '{"at":"CI"}' } }],
    })
    expect(completion.usage?.total_tokens).toBe(10)
  }
  expect((await client.models.list()).data[0]?.id).toBe('fake-model')
})

test('it refuses a wrong key and a tool result that answers nothing', async () => {
  const { model, client } = await setUp(() => 'OK')
  const orphan = { role: 'tool' as const, tool_call_id: 'x', content: '' }
  await expect(client.chat.completions.create({ ...ask, messages: [orphan] })).rejects.toThrow(
    '400',
  )
  await expect(client.withOptions({ apiKey: 'wrong' }).models.list()).rejects.toThrow('401')
  expect(model.violations).toHaveLength(2)
  expect(model.requests).toEqual([])
})

test('it fails, drops and hangs on cue', async () => {
  const { model, client } = await setUp(
    ({ index }) => [{ status: 503 }, { drop: true }, { hang: true }][index] ?? 'OK',
  )
  await expect(client.chat.completions.create(ask)).rejects.toThrow('503')
  await expect(client.chat.completions.create(ask)).rejects.toThrow('Connection error')
  const stop = new AbortController()
  const hung = client.chat.completions.create(ask, { signal: stop.signal })
  const request = await model.waitFor(({ index }) => index === 2)
  stop.abort()
  await expect(hung).rejects.toThrow('aborted')
  await request.closed
})
