import type { PluginApi } from '../../apps/gateway-plugin/src/openclaw/api.ts'
import type { Plugin } from '../../apps/gateway-plugin/src/plugin.ts'

// biome-ignore lint/suspicious/noExplicitAny: the host's objects are its own business
export type Loose = Record<string, any>

const NEED_ACCESS = ['before_prompt_build', 'before_agent_run', 'agent_end', 'llm_output']

/** What a plugin has registered with the fake OpenClaw. */
export class Registry {
  readonly config = {
    commands: { ownerAllowFrom: ['telegram:111'] },
    plugins: { entries: { 'outer-loop': { hooks: { allowConversationAccess: true } } as Loose } },
  }
  readonly log: string[] = []
  readonly errors: string[] = []
  readonly commands = new Map<string, Loose>()
  readonly routes = new Map<string, Loose>()
  tools: ((context: Loose) => Loose)[] = []
  readonly #hooks = new Map<string, (...args: unknown[]) => Promise<Loose | undefined>>()
  #service?: Loose

  get entry(): Loose {
    return this.config.plugins.entries['outer-loop']
  }

  /** Unlike the real host, this one lets a handler's error through, so that a test sees it. */
  async fire(name: string, ...args: unknown[]) {
    return this.#hooks.get(name)?.(...args)
  }

  /** Registers twice, as the host does: the first copy's service runs, and the second's hooks. */
  protected async register(plugin: Plugin, runtime: object, stateDir: string) {
    const services: Loose[] = []
    const write = (line: string) => this.log.push(line)
    for (const registrationMode of ['full', 'discovery']) {
      this.tools = []
      this.#hooks.clear()
      const api: Loose = {
        registrationMode,
        runtime,
        pluginConfig: this.entry.config,
        logger: { info: write, warn: write, error: (line: string) => this.errors.push(line) },
        on: (name: string, handler: never) => {
          if (NEED_ACCESS.includes(name) && !this.entry.hooks?.allowConversationAccess) return
          this.#hooks.set(name, handler)
        },
        agent: {
          events: {
            registerAgentEventSubscription: ({ handle }: Loose) =>
              this.#hooks.set('lifecycle', handle),
          },
        },
        registerCommand: (command: Loose) => {
          if (command.name === 'loop') throw new Error('Command name "loop" is reserved')
          this.commands.set(command.name, command)
        },
        registerService: (service: Loose) => services.push(service),
        registerTool: (factory: never) => this.tools.push(factory),
        registerHttpRoute: (route: Loose) => this.routes.set(route.path, route),
      }
      plugin.register(api as PluginApi)
    }
    const [service] = services
    this.#service = service
    await service?.start({ config: this.config, stateDir })
    return service as Loose
  }

  async unload() {
    await this.#service?.stop()
  }
}
