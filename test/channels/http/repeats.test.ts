import { expect, test } from 'vitest'
import { refusal, setUp } from './setup.ts'

const withKey = (key: string) => ({ 'idempotency-key': key })

test('a loop is started once for each key, also by requests that overlap', async () => {
  const { api } = await setUp()
  const loop = { sessionId: 's', interval: 'in 20m', prompt: 'call the bank' }
  const post = (body: object, key: string) => api('POST /api/loops', body, withKey(key))
  const [first, second] = await Promise.all([post(loop, 'a'), post(loop, 'a')])
  expect([second.status, second.body]).toEqual([201, first.body])
  expect((await post(loop, 'a')).body).toEqual(first.body)
  expect(await post({ ...loop, prompt: 'other' }, 'a')).toEqual(refusal(422, 'key_reused'))
  expect((await api('GET /api/loops')).body.loops).toHaveLength(1)

  // A refusal does not use up its key, and each session has its own keys.
  expect(await post({ ...loop, interval: 'soonish' }, 'b')).toEqual(refusal(400, 'invalid_request'))
  await post(loop, 'b')
  await post({ ...loop, sessionId: 't' }, 'a')
  expect((await api('GET /api/loops')).body.loops).toHaveLength(3)
})

test('a goal is started once for each key', async () => {
  const { api } = await setUp()
  const post = (key: string) =>
    api('POST /api/chains', { sessionId: 's', condition: 'CI is green' }, withKey(key))
  const { status, body } = await post('a')
  expect([status, (await post('a')).body]).toEqual([201, body])
  const { chains, running } = (await api('GET /api/chains?sessionId=s')).body
  expect([...chains, running].filter(Boolean)).toHaveLength(1)
})

test("a replaced loop's id does not reach its replacement", async () => {
  const { api, say } = await setUp()
  const read = async () => (await api('GET /api/loops/s')).body
  await say('/loop 1h the old one')
  const old = await read()
  await say('/loop 1h the new one')
  const before = await read()
  const actions = ['pause', 'resume', 'run'].map((action) => `POST /api/loops/s/${action}`)
  for (const route of [...actions, 'DELETE /api/loops/s', 'PATCH /api/loops/s']) {
    const body = route.startsWith('PATCH') ? { prompt: 'x' } : undefined
    const answer = await api(`${route}?name=default&id=${old.id}`, body)
    expect(answer, route).toEqual(refusal(404, 'not_found', /replaced/))
  }
  expect(await read()).toEqual(before)

  await say('/loop 1h --name other the bystander')
  await api(`PATCH /api/loops/s?id=${before.id}`, { name: 'renamed' })
  await api(`DELETE /api/loops/s?id=${before.id}`)
  expect((await api('GET /api/loops')).body.loops).toMatchObject([{ name: 'other' }])
})
