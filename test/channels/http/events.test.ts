import { MINUTE, SECOND } from '@loopgate/engine'
import { expect, test, vi } from 'vitest'
import { eventsOf, eventually, readerOf, refusal, setUp, TOKEN } from './setup.ts'

test("a listener gets its session's events from now on, with ids", async () => {
  const { request, say, tick } = await setUp({ script: () => 'Red.\n\ndata: forged' })
  await say('/loop 5m check')
  const response = await request('/api/events?sessionId=s')
  expect(response.headers.get('content-type')).toContain('text/event-stream')
  await say('/loop status', 'other')
  await tick(5 * MINUTE, 1)

  const event = await eventsOf(response).next('"type":"message"')
  expect(event?.event).toBe('message')
  expect(JSON.parse(event?.data ?? '')).toMatchObject({
    id: Number(event?.id),
    sessionId: 's',
    data: { role: 'assistant', origin: 'loop', text: 'Red.\n\ndata: forged' },
  })
})

test('Last-Event-ID resumes without a gap or a repeat', async () => {
  const { request, say, api } = await setUp()
  await say('/loop status one')
  const first = eventsOf(await request('/api/events?after=0'))
  const last = await first.next('"notice"')
  await first.close()
  await say('/loop status two')

  const resumed = await request('/api/events?after=0', {
    headers: { 'last-event-id': last?.id ?? '' },
  })
  expect((await eventsOf(resumed).next())?.data).toContain('/loop status two')
  expect(await api('GET /api/events', undefined, { 'last-event-id': 'x' })).toEqual(
    refusal(400, 'invalid_request', 'last-event-id'),
  )
})

test('a quiet stream is kept alive, and ends when the engine stops', async () => {
  const { request, advance, engine } = await setUp()
  const stream = readerOf(await request('/api/events'))
  await stream.until('connected')
  await advance(15 * SECOND)
  await stream.until('keep-alive')
  await engine.stop()
  expect(await stream.until()).toBe(': connected\n\n: keep-alive\n\n')
})

test('a listener that leaves, or only asks HEAD, leaves nothing behind', async () => {
  const { request, engine, clock } = await setUp()
  const events = vi.spyOn(engine.records, 'events')
  await engine.monitor.settled()
  const timers = clock.pendingTimers
  expect((await request('/api/events', { method: 'HEAD' })).status).toBe(200)
  const stream = readerOf(await request('/api/events'))
  await stream.until('connected')
  await stream.close()
  await eventually(() =>
    expect(events.mock.calls.map(([{ signal }]) => signal.aborted)).toEqual([true]),
  )
  expect(clock.pendingTimers).toBe(timers)
})

test('a listener that does not read holds up no loop, and nothing piles up for it', async () => {
  const { app, say, tick, engine } = await setUp()
  const real = engine.records.events.bind(engine.records)
  let taken = 0
  vi.spyOn(engine.records, 'events').mockImplementation(async (query) => {
    const events = await real(query)
    return (async function* () {
      for await (const event of events) {
        taken++
        yield event
      }
    })()
  })
  const stalled = await app.request('/api/events', {
    headers: { authorization: `Bearer ${TOKEN}` },
  })
  await say('/loop 1m check')
  for (const count of [1, 2, 3]) await tick(MINUTE, count)
  expect(taken).toBe(0)
  expect(await readerOf(stalled).until('"n":3')).toMatch(/"n":1.*"n":2.*"n":3/s)
})

test('an erasure is told to those who ask, and leaves nothing to replay', async () => {
  const { api, request, say } = await setUp()
  const uid = async () => (await api('GET /api/sessions/s/uid')).body.uid
  await say('/loop status')
  expect(await uid()).toEqual(expect.any(String))
  const asking = eventsOf(await request('/api/events?erasures=true&sessionId=s'))
  const plain = eventsOf(await request('/api/events'))
  await api('DELETE /api/sessions/other')
  await api('DELETE /api/sessions/s')
  expect(await uid()).toBeNull()
  expect(await asking.next()).toEqual({
    event: 'erased',
    data: '{"type":"erased","sessionId":"s"}',
  })
  await say('/help')
  const replay = eventsOf(await request('/api/events?erasures=true&after=0'))
  for (const stream of [asking, plain, replay])
    expect((await stream.next())?.data).toContain('/help')
})
