import { expect, test } from 'vitest'
import { isSideRequest } from './side-request.ts'

const check = (text: string, system?: string) =>
  isSideRequest({ messages: system ? [{ role: 'system', content: system }] : [] }, text)

test.each([
  '### Task:\nGenerate a concise, 3-5 word title for this.',
  '### Task:\nGenerate 1-3 broad tags.',
  '### Task:\nSuggest 3-5 relevant follow-up questions.',
  '### Task:\nSomething new.\n<chat_history>\nUSER: /loop 5m x\n</chat_history>',
  'Provide a concise, 5-word-or-less title for the conversation.\nUser: /loop 5m x',
  'Analyze this conversation and provide:\n1. The detected language',
  'Generate a short title for this chat',
])('a side request: %s', (text) => expect(check(text)).toBe(true))

test.each([
  '### Task:\nRespond to the user query using the provided context.\n<context>…</context>',
  '### Task:\nRefactor the parser.',
  'Write a title for this blog post',
  'Query: why is the build red?',
  '/loop 1h Generate a short title for this chat',
])('a turn: %s', (text) => expect(check(text)).toBe(false))

test("Open WebUI's choice of a tool is a side request", () => {
  expect(check('Query: History:\nUSER: hi', 'Available Tools: []')).toBe(true)
})
