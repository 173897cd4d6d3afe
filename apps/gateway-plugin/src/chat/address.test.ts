import { expect, test } from 'vitest'
import { chatOf } from './address.ts'

test.each([
  ['telegram:-100', 'telegram:group:-100:topic:7', 'telegram:-100'],
  ['slash:42', 'discord:channel:900', 'channel:900'],
  ['slash:42', 'discord:group:901', 'channel:901'],
  ['slash:42', 'discord:42', 'user:42'],
])('a command to %s from %s belongs to %s', (to, from, chat) => {
  expect(chatOf(to, from)).toBe(chat)
})
