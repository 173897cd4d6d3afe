import { createInterface } from 'node:readline'
import { Conversation } from '../chat/conversation.ts'
import { format } from '../chat/format.ts'
import { startTerminalChat } from '../chat/terminal-chat.ts'
import { connect } from '../client.ts'

export async function chat({ session }: { session: string }): Promise<void> {
  const conversation = new Conversation(connect(), session)
  const ending = new AbortController()
  if (process.stdin.isTTY && process.stdout.isTTY) {
    process.on('SIGTERM', () => ending.abort())
    await startTerminalChat(conversation, ending)
  } else {
    await pipedChat(conversation, ending.signal).finally(() => ending.abort())
  }
}

/** Each line is a message, sent once the one before is answered. Ticks print while stdin is open. */
async function pipedChat(conversation: Conversation, signal: AbortSignal): Promise<void> {
  conversation.on('message', (message) => {
    if (message.role !== 'user') console.log(format(message))
  })
  await conversation.open(signal)
  for await (const line of createInterface({ input: process.stdin })) {
    if (!line.trim()) continue
    await conversation.send(line.trim())
    await conversation.settled()
  }
}
