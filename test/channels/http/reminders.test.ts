import { expect, test } from 'vitest'
import { setUp } from './setup.ts'

test('a reminder is listed, snoozed and done', async () => {
  const { api, say } = await setUp()
  const post = (verb: string, body = {}) => api(`POST /api/sessions/s/reminders/${verb}`, body)
  const listed = async () => (await api('GET /api/sessions/s/reminders')).body.reminders
  expect((await post('done')).status).toBe(404)
  await say('/loop 1d --now --name tea --say drink')
  expect((await post('snooze', { time: 'soonish' })).status).toBe(400)
  expect((await post('snooze', { time: '1h', name: 'Tea' })).body.reply).toMatch(/^Snoozed/)
  const { id: loopId } = (await api('GET /api/loops')).body.loops[0]
  expect(await listed()).toEqual([
    { name: 'tea', loopId, text: 'drink', repeatsAt: expect.any(String), done: false },
  ])
  expect((await post('done', { name: 'tea', loopId: 'another' })).status).toBe(404)
  await post('done')
  expect(await listed()).toMatchObject([{ repeatsAt: null, done: true }])
  await post('snooze', { time: '1h', loopId })
  expect(await listed()).toMatchObject([{ done: false }])
})

test('memory is read and replaced, and erased with its session', async () => {
  const { api } = await setUp()
  const route = '/api/sessions/s/memory'
  await api(`POST ${route}`, { text: ' No crypto\r\n' })
  expect((await api(`POST ${route}`, { text: 'x'.repeat(4001) })).body.error.code).toBe('too_long')
  expect((await api(`POST ${route}`, { text: 'stale', previous: '' })).status).toBe(409)
  expect((await api(`GET ${route}`)).body).toEqual({ text: 'No crypto' })
  await api('DELETE /api/sessions/s')
  expect((await api(`GET ${route}`)).body).toEqual({ text: '' })
})
