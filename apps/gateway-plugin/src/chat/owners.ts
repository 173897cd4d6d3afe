import type { Inbound } from '@loopgate/engine'
import type { Dispatch, HostConfig, MessageContext } from '../openclaw/api.ts'
import type { Sdk } from '../openclaw/sdk.ts'

export const OWNER_SETTING = 'commands.ownerAllowFrom'

export type Sender = Pick<MessageContext, 'Provider' | 'AccountId' | 'SenderId' | 'SenderE164'>

/** The host's verdict on the sender of one message. The hook runs for anyone who may chat. */
export function isOwner(sdk: Sdk, { ctx }: Dispatch, cfg: HostConfig): boolean {
  const commandAuthorized = ctx.CommandAuthorized === true
  const verdict = sdk.resolveCommandAuthorization({ ctx, cfg, commandAuthorized })
  return verdict.senderIsOwner && verdict.isAuthorizedSender
}

/** Whether the host's config names this sender as an owner now. */
export function isListed(sdk: Sdk, sender: Sender): boolean {
  const query = { ctx: sender, cfg: sdk.current(), commandAuthorized: true }
  return sdk.resolveCommandAuthorization(query).senderIsOwner
}

/** An owner by other means than the list, such as an admin's connection: it cannot be checked later. */
const UNLISTED = 'owner'

/** Who a loop belongs to, so that it pauses when they are taken off the list. */
export function creator(sdk: Sdk, sender: Sender): Inbound['from'] {
  const { Provider, AccountId, SenderId, SenderE164 } = sender
  const identity = { Provider, AccountId, SenderId, SenderE164 }
  return { id: isListed(sdk, identity) ? JSON.stringify(identity) : UNLISTED }
}

export function isStillOwner(sdk: Sdk, creatorId: string): boolean {
  return creatorId === UNLISTED || isListed(sdk, JSON.parse(creatorId))
}
