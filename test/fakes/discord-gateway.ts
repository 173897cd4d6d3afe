import type { Server } from 'node:http'
import { type WebSocket, WebSocketServer } from 'ws'
import type { FakeDiscord } from './discord.ts'
import { APPLICATION_ID, BOT, channelPayload, GUILD_ID, snowflake } from './discord-world.ts'

export const Intent = {
  guilds: 1,
  guildMessages: 1 << 9,
  directMessages: 1 << 12,
  content: 1 << 15,
}
/** Members, presences and message content. */
const PRIVILEGED = (1 << 1) | (1 << 8) | Intent.content

interface Session {
  id: string
  intents: number
  /** Every dispatch so far, for a resume. */
  log: string[]
  socket?: WebSocket
}

export class FakeGateway {
  dials = 0
  identifies = 0
  resumes = 0
  /** Whether the Developer Portal's privileged intents are switched on. */
  privileged = false
  /** Closes each connection with this code as soon as it identifies or resumes. */
  closeWith: number | undefined
  /** While set, a new connection gets no hello until it resolves. */
  helloAfter: Promise<void> | undefined
  readonly #discord: FakeDiscord
  readonly #server: WebSocketServer
  readonly #sessions = new Set<Session>()

  constructor(discord: FakeDiscord, server: Server) {
    this.#discord = discord
    this.#server = new WebSocketServer({ server })
    this.#server.on('connection', (socket) => void this.#accept(socket))
  }

  get sockets(): number {
    return this.#server.clients.size
  }

  /** The intents of each session that is connected now. */
  get live(): number[] {
    return [...this.#sessions].filter(({ socket }) => socket).map(({ intents }) => intents)
  }

  /** Goes to each session that has `intent`, now or when it resumes. */
  dispatch(type: string, dataFor: (intents: number) => object, intent = 0): void {
    for (const session of this.#sessions) {
      if ((session.intents & intent) === intent) this.#send(session, type, dataFor(session.intents))
    }
  }

  /** Without a code, the connection just breaks. */
  drop(code?: number): void {
    for (const session of this.#sessions) session.socket = undefined
    for (const socket of this.#server.clients) {
      if (code) socket.close(code)
      else socket.terminate()
    }
  }

  async #accept(socket: WebSocket): Promise<void> {
    this.dials++
    socket.on('message', (data) => {
      const { op, d } = JSON.parse(String(data))
      if (op === 1) socket.send(JSON.stringify({ op: 11 }))
      else if (op !== 2 && op !== 6) socket.close(4001)
      else if (d.token !== this.#discord.token) socket.close(4004)
      else if (this.closeWith) socket.close(this.closeWith)
      else if (op === 2) this.#identify(socket, d.intents)
      else this.#resume(socket, d.session_id, d.seq)
      this.#discord.changed()
    })
    socket.on('close', (code) => {
      for (const session of this.#sessions) {
        if (session.socket !== socket) continue
        session.socket = undefined
        if (code === 1000) this.#sessions.delete(session)
      }
      this.#discord.changed()
    })
    this.#discord.changed()
    await this.helloAfter
    socket.send(JSON.stringify({ op: 10, d: { heartbeat_interval: 41_250 } }))
  }

  #identify(socket: WebSocket, intents: number): void {
    this.identifies++
    if (intents & PRIVILEGED && !this.privileged) {
      socket.close(4014)
      return
    }
    const session = { id: snowflake(), intents, log: [], socket }
    this.#sessions.add(session)
    this.#send(session, 'READY', {
      v: 10,
      user: BOT,
      application: { id: APPLICATION_ID, flags: 0 },
      guilds: [{ id: GUILD_ID, unavailable: true }],
      session_id: session.id,
      resume_gateway_url: this.#discord.gatewayUrl,
    })
    const all = [...this.#discord.channels.values()].filter((channel) => !channel.archived)
    this.#send(session, 'GUILD_CREATE', {
      id: GUILD_ID,
      name: 'A server',
      roles: [],
      channels: all.filter(({ type }) => type === 0).map(channelPayload),
      threads: all.filter(({ type }) => type === 11).map(channelPayload),
    })
  }

  #resume(socket: WebSocket, id: string, sequence: number): void {
    const session = [...this.#sessions].find((known) => known.id === id)
    if (!session) {
      socket.send(JSON.stringify({ op: 9, d: false }))
      return
    }
    this.resumes++
    session.socket = socket
    for (const missed of session.log.slice(sequence)) socket.send(missed)
    this.#send(session, 'RESUMED', {})
  }

  #send(session: Session, t: string, d: object): void {
    const packet = JSON.stringify({ op: 0, t, s: session.log.length + 1, d })
    session.log.push(packet)
    session.socket?.send(packet)
  }
}
