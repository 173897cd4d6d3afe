import { isObject } from '../json.ts'
import { type ChatBody, textOf } from './request.ts'

/** Only a prompt's opening is matched: further down it quotes the chat. */
const OPENING_LENGTH = 300

const TASK_OPENINGS = [
  // Open WebUI. Its prompt for answering from documents has the same heading, and is a turn.
  /^### Task:\s+(Generate|Suggest) [^\n]*\b(title|tags|follow-up|prompt for an? image)/i,
  /^### Task:\s+(Analyze the chat history|You are an autocompletion system)/,
  /^Your task is to reflect the speaker's likely facial expression/,
  /^You have been provided with a set of responses from various models/,
  // LibreChat, and the wording that most other clients use.
  /^(Please )?(provide|write|generate|create) an? [^\n]{0,60}\btitle (for|summarizing) (the|this) (following )?(conversation|chat)\b/i,
  /^Analyze this conversation and provide:\s+1\. The detected language/,
]

/** Whether a chat client made this request for itself: a title, tags, suggestions, a search query. */
export function isSideRequest(body: ChatBody, text: string): boolean {
  if (choosesTools(body, text)) return true
  const opening = text.slice(0, OPENING_LENGTH).trimStart()
  if (opening.startsWith('### Task:') && text.includes('<chat_history>')) return true
  return TASK_OPENINGS.some((pattern) => pattern.test(opening))
}

/** Open WebUI asks a model without native tool calls which tool to run, before the real turn. */
function choosesTools({ messages: [first] }: ChatBody, text: string): boolean {
  if (!text.startsWith('Query:') && !text.startsWith('History:')) return false
  return isObject(first) && textOf(first.content).startsWith('Available Tools:')
}

/** A program will parse the reply, so no text may be put before or after it. */
export function wantsJson({ response_format: format }: ChatBody): boolean {
  return isObject(format) && (format.type === 'json_object' || format.type === 'json_schema')
}
