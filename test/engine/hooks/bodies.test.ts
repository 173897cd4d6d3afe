import { expect, test } from 'vitest'
import { startStage } from './stage.ts'

const FORM = { 'content-type': 'application/x-www-form-urlencoded' }

test.each([
  ['JSON with a BOM and CRLF', '\uFEFF{\r\n"shop": "Café"\r\n}\r\n'],
  ['JSON with a decomposed accent', '{"shop":"Cafe\u0301"}'],
  ['a form with a BOM and a line end', '\uFEFFshop=Caf%C3%A9\r\n'],
])('--if reads %s', async (_, body) => {
  const { start, post, hook } = await startStage()
  await post(await start(`--hook --if '$.shop=Café' look`), body, FORM)
  expect(await hook()).toMatchObject({ dropped: 0, waiting: 1 })
})

test('the chat hears once of broken JSON that --if drops, and not of other drops', async () => {
  const { start, post, hook, heard, settle } = await startStage()
  const path = await start(`--hook --if '$.a=1' look`)
  await post(path, '{"a":2}')
  await settle()
  expect(heard('s')).toEqual([])
  for (const body of ['{"a":1,}', '// one\n{"a":1}']) await post(path, body, FORM)
  await settle()
  expect(heard('s')).toEqual([expect.stringContaining('not valid JSON')])
  expect(await hook()).toMatchObject({ dropped: 3, waiting: 0 })
})
