import { commandName, type Engine, messageOf } from '@loopgate/engine'
import type { CommandContext, Dispatch, HostConfig, Reply, SessionRef } from '../openclaw/api.ts'
import type { Sdk } from '../openclaw/sdk.ts'
import { sessionRef } from '../openclaw/session-key.ts'
import { type Address, chatOf, routeTo, WEBCHAT } from './address.ts'
import { creator, isOwner, OWNER_SETTING, type Sender } from './owners.ts'

/** `/loop` is missing because the host reserves the name: it is claimed in `reply_dispatch`. */
export const REGISTERED_COMMANDS = {
  every: 'Repeat a prompt on a schedule: /every 5m check CI',
  outerloop: 'Let the agent continue its own work: status, on, off, max <n>',
}

const ALIAS = /^\s*[/／](?:every|ｅｖｅｒｙ)(?=$|[\s@])/i

/** The text for the engine, if it is one of the three commands that are ours here. */
export function ourCommand(text: string, claimLoop: boolean): string | undefined {
  if (ALIAS.test(text)) return text.replace(ALIAS, '/loop')
  const name = commandName(text)
  return name === 'outerloop' || (name === 'loop' && claimLoop) ? text : undefined
}

interface Request {
  text: string
  session: SessionRef | undefined
  address: Address
  sender: Sender
  isOwner: boolean
  key?: string
}

/** Answers commands, whichever of the host's two ways they come by. */
export class Commands {
  readonly #engine: Engine
  readonly #sdk: Sdk
  readonly #isBusy: (sessionKey: string) => boolean

  constructor(engine: Engine, sdk: Sdk, isBusy: (sessionKey: string) => boolean) {
    this.#engine = engine
    this.#sdk = sdk
    this.#isBusy = isBusy
  }

  dispatched(text: string, event: Dispatch, config: HostConfig): Promise<Reply> {
    const { ctx, originatingChannel: channel = WEBCHAT, originatingTo } = event
    const sessionKey = ctx.CommandTargetSessionKey ?? event.sessionKey
    return this.#answer({
      text,
      session: sessionKey ? sessionRef(sessionKey, ctx.AgentId) : undefined,
      address: {
        channel,
        to: chatOf(originatingTo, ctx.From),
        accountId: event.originatingAccountId,
        threadId: event.originatingThreadId,
        chatType: event.originatingChatType,
      },
      sender: ctx,
      isOwner: isOwner(this.#sdk, event, config),
      // Message ids are unique only within a chat, and chats can share a session.
      key: ctx.MessageSid && `${channel}:${ctx.AccountId}:${originatingTo}:${ctx.MessageSid}`,
    })
  }

  registered(context: CommandContext): Promise<Reply> {
    const { commandBody, channel, accountId, sessionKey } = context
    return this.#answer({
      text: commandBody.replace(ALIAS, '/loop'),
      session: sessionKey ? sessionRef(sessionKey, context.agentId) : undefined,
      address: {
        channel,
        to: chatOf(context.to, context.from),
        accountId,
        threadId: context.messageThreadId,
      },
      sender: { Provider: channel, AccountId: accountId, SenderId: context.senderId },
      isOwner: context.senderIsOwner === true,
    })
  }

  async #answer(request: Request): Promise<Reply> {
    const { session, sender } = request
    const text = await this.#apply(request).catch((error) => `Error: ${messageOf(error)}`)
    // OpenClaw fails a running turn when a webchat command's reply enters the transcript.
    const aside = sender.Provider === WEBCHAT && session && this.#isBusy(session.sessionKey)
    return aside ? { text, btw: { question: request.text } } : { text }
  }

  async #apply({ text, session, address, sender, isOwner, key }: Request): Promise<string> {
    if (!isOwner) return refusal(sender)
    if (!session) return 'Error: OpenClaw did not say which session this command is for.'
    const unopened = this.#sdk.getSessionEntry(session) ? undefined : true
    const receipt = await this.#engine.receive({
      sessionId: session.sessionKey,
      agentId: session.agentId,
      text,
      route: routeTo({ ...address, unopened }),
      from: creator(this.#sdk, sender),
      key,
    })
    return receipt.kind === 'command' ? receipt.reply : refusal(sender)
  }
}

function refusal({ Provider, SenderId }: Sender): string {
  const way =
    Provider === WEBCHAT
      ? 'Connect with the operator.admin scope.'
      : `The operator can add "${Provider}:${SenderId}" to ${OWNER_SETTING}.`
  return `Error: only an owner of this gateway can use this command. ${way}`
}
