import type { Destination } from '@loopgate/engine'
import type { Message } from 'grammy/types'

export const CHANNEL = 'telegram'

/** A chat, or one topic of it. A group's id is negative. */
export interface Place {
  chat: number
  topic?: number
}

/** An ordinary reply has a thread id too, and the General topic has none. */
export function placeOf(message: Message): Place {
  return {
    chat: message.chat.id,
    topic: message.is_topic_message ? message.message_thread_id : undefined,
  }
}

export function destinationOf({ chat, topic }: Place): Destination {
  const address = topic === undefined ? `${chat}` : `${chat}:${topic}`
  return { sessionId: `${CHANNEL}:${address}`, agentId: `${CHANNEL}:${chat}`, address }
}

export function placeAt(address: string): Place {
  const [chat, topic] = address.split(':')
  return { chat: Number(chat), topic: topic === undefined ? undefined : Number(topic) }
}
