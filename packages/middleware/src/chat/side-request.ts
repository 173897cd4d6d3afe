import { isObject } from '../json.ts'
import type { ChatBody } from './request.ts'

/** Only a prompt's opening is matched: further down it quotes the chat. */
const OPENING_LENGTH = 300

const TASK_OPENINGS = [
  // Open WebUI. Its prompt for answering from documents has the same heading, and is a turn.
  /^### Task:\s+(Generate|Suggest) [^\n]*\b(title|tags|follow-up|prompt for an? image)/i,
  /^### Task:\s+(Analyze the chat history|You are an autocompletion system)/,
  /^Create a concise, 3-5 word (title|phrase)/,
  /^Your task is to reflect the speaker's likely facial expression/,
  /^You have been provided with a set of responses from various models/,
  // LibreChat.
  /^(Provide|Write|Please generate) a concise(, 5-word-or-less)? title for (the|this) conversation/,
  /^Analyze this conversation and provide:\s+1\. The detected language/,
]

/** Whether a chat client made this request for itself: a title, tags, suggestions, a search query. */
export function isSideRequest(body: ChatBody, text: string): boolean {
  if (isObject(body.metadata) && String(body.metadata.task).endsWith('_generation')) return true
  const opening = text.slice(0, OPENING_LENGTH).trimStart()
  if (opening.startsWith('### Task:') && text.includes('<chat_history>')) return true
  return TASK_OPENINGS.some((pattern) => pattern.test(opening))
}

/** A program will parse the reply, so no text may be put before or after it. */
export function wantsJson({ response_format: format }: ChatBody): boolean {
  return isObject(format) && (format.type === 'json_object' || format.type === 'json_schema')
}
