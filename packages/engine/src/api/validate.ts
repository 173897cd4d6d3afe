import type { Inbound } from '../ports/channel.ts'
import { LoopgateError } from '../ports/errors.ts'
import { limits } from '../ports/limits.ts'
import { checkId, clean, clip, count } from '../text/strings.ts'

const MOST_KINDS = 5

/** Checks and cleans what comes from outside, once. */
export function checkInbound(inbound: Inbound): Inbound {
  const { sessionId, agentId, key, text, from, replyTo } = inbound
  if (text.length > limits.messageCharacters) {
    throw new LoopgateError(
      'too_long',
      `A message can have at most ${count(limits.messageCharacters, 'character')}.`,
    )
  }
  return {
    ...inbound,
    sessionId: checkId(sessionId, 'session id'),
    agentId: agentId === undefined ? agentId : checkId(agentId, 'agent id'),
    key: key === undefined ? key : checkId(key, 'idempotency key'),
    text: clean(text),
    attachments: kindsOf(inbound.attachments),
    replyTo: replyTo && {
      ...replyTo,
      messageId: replyTo.messageId && checkId(replyTo.messageId, 'message id'),
      text: replyTo.text && clean(replyTo.text),
      attachments: kindsOf(replyTo.attachments),
    },
    from: from && {
      id: from.id,
      name: cleanName(from.name),
      displayName: cleanName(from.displayName),
    },
  }
}

/** On one short line, a name cannot pass for a second speaker. */
function cleanName(name: string | undefined): string | undefined {
  return name && clip(clean(name).replace(/\s+/g, ' ').trim(), 64)
}

/** A few plain words, since the model reads them as the engine's. */
function kindsOf(attachments: string[] | undefined): string[] | undefined {
  const kinds = attachments?.map((kind) => (/^[a-z ]{1,20}$/.test(kind) ? kind : 'file'))
  return kinds && [...new Set(kinds)].slice(0, MOST_KINDS)
}

/** A host has accepted the message already, so a long one is cut, not refused. */
export function checkHosted(inbound: Inbound): Inbound {
  return checkInbound({ ...inbound, text: clip(inbound.text, limits.messageCharacters) })
}
