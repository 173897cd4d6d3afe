import { messageOf } from '@loopgate/engine'
import type { Bridge } from './bridge.ts'
import { ourCommand, REGISTERED_COMMANDS } from './chat/commands.ts'
import { isOwner } from './chat/owners.ts'
import {
  type Claim,
  type DispatchContext,
  PLUGIN_ID,
  type PluginApi,
  type Reply,
} from './openclaw/api.ts'
import { currentBridge, readyBridge } from './slot.ts'

export function registerCommands(api: PluginApi): void {
  const claimLoop = api.pluginConfig?.claimLoop !== false
  api.on(
    'reply_dispatch',
    async (event, context) => {
      const { ctx, sessionKey = '' } = event
      if (!ctx.Provider || ctx.CommandInterpretationSuppressed) return undefined
      const text = ourCommand(ctx.commandText ?? '', claimLoop)
      if (text === undefined) {
        await guarded(api, ({ users, sdk }) =>
          users.authorized(sessionKey, ctx.MessageSid, isOwner(sdk, event, context.cfg)),
        )
        return undefined
      }
      const reply = await answer(({ commands }) => commands.dispatched(text, event, context.cfg))
      return claim(context, reply)
    },
    { eligibleDispatchKinds: ['agent'] },
  )

  for (const [name, description] of Object.entries(REGISTERED_COMMANDS)) {
    api.registerCommand({
      name,
      description,
      acceptsArgs: true,
      // Only a command that asks for a scope is told whether its sender is an owner.
      requiredScopes: ['operator.write'],
      handler: (context) => answer(({ commands }) => commands.registered(context)),
    })
  }
}

export function registerObservers(api: PluginApi): void {
  api.on('message_received', (message, { accountId }) =>
    guarded(api, ({ users }) => users.received(message, accountId)),
  )
  api.on('before_prompt_build', async (_, run) => {
    const guidance = await guarded(api, ({ events }) => events.buildingPrompt(run))
    return guidance ? { appendSystemContext: guidance } : undefined
  })
  api.on('before_agent_run', async ({ senderIsOwner }, run) => {
    await guarded(api, ({ events }) => events.running(run, senderIsOwner))
    return { outcome: 'pass' }
  })
  api.on('agent_end', ({ messages }, run) =>
    guarded(api, ({ events }) => events.attempted(run, messages)),
  )
  api.on('llm_output', ({ usage }, run) =>
    guarded(api, ({ events }) => events.spent(run, usage?.total)),
  )
  api.on('message_sent', (message) => guarded(api, ({ events }) => events.sent(message)))
  api.on('after_compaction', ({ compactedCount }, { sessionKey }) =>
    guarded(api, async ({ engine }) => {
      if (sessionKey && compactedCount !== 0) await engine.host.compacted(sessionKey)
    }),
  )
  api.on('session_end', ({ sessionKey = '', reason }) =>
    guarded(api, ({ events }) => events.sessionEnded(sessionKey, reason)),
  )
  api.agent?.events?.registerAgentEventSubscription?.({
    id: PLUGIN_ID,
    streams: ['lifecycle'],
    handle: (event) => guarded(api, ({ events }) => events.lifecycle(event)),
  })
}

/** These hooks run inside the user's turn, which a fault of ours must never fail. */
async function guarded<T>(
  api: PluginApi,
  act: (bridge: Bridge) => T,
): Promise<Awaited<T> | undefined> {
  try {
    const bridge = currentBridge()
    return bridge && (await act(bridge))
  } catch (error) {
    api.logger.error(`[${PLUGIN_ID}] ${messageOf(error)}`)
    return undefined
  }
}

/** A command that threw would fall through to the built-in `/loop`, and so to the model. */
function answer<T>(act: (bridge: Bridge) => Promise<T>): Promise<T | Reply> {
  return readyBridge()
    .then(act)
    .catch((error: unknown) => ({ text: `Error: ${messageOf(error)}` }))
}

function claim(context: DispatchContext, reply: Reply | undefined): Claim {
  const queuedFinal = reply !== undefined && context.dispatcher.sendFinalReply(reply)
  context.recordProcessed('completed', { reason: 'loop_command' })
  context.markIdle('message_completed')
  return { handled: true, queuedFinal, counts: context.dispatcher.getQueuedCounts() }
}
