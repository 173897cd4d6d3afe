// What the model does with files and tools.
import type { ModelReply, ModelRequest } from '../fakes/model.ts'
import { digestOf, type History, now, type Turn } from './history.ts'
import { LEFTOVER, type Project } from './project.ts'
import type { Random } from './random.ts'

const IMAGE = /;base64,([^"]+)/g
const LOG = /the log of \w+/g
const TOKENS_PER_IMAGE = 1500

/** The digests of the files in a request, and its tokens as a provider would count them. */
export function readFiles({ raw, user, promptTokens }: ModelRequest) {
  const images = [...raw.matchAll(IMAGE)].map(([, data = '']) => data)
  const files = [...images.map((data) => Buffer.from(data, 'base64')), ...(user.match(LOG) ?? [])]
  const excess = images.reduce((sum, { length }) => sum + length / 4 - TOKENS_PER_IMAGE, 0)
  return { digests: files.map(digestOf), tokens: Math.round(promptTokens - excess) }
}

/** The calls with which a turn begins, if any. Their ids name the turn. */
export function callsFor(
  { id, subject }: Turn,
  history: History,
  project: Project,
  random: Random,
): ModelReply['calls'] {
  const send = (content: string | Buffer, input: object) => {
    history.downloads.push({ name: id, digest: digestOf(content), calledAt: now(), copies: [] })
    return { tool: 'send_file', input: { name: id, ...input } }
  }
  const named = (...calls: { tool: string; input: object }[]) =>
    calls.map((call) => ({ ...call, id: `${id}-${call.tool}` }))
  if (subject.startsWith('picture')) {
    const text = `Größe ✓\r\nof ${subject}\n`
    return named(send(text, { text }))
  }
  if (!subject.startsWith('workspace')) return undefined
  const path = random.chance(0.15) ? 'large.bin' : 'small.bin'
  return named(
    { tool: 'write_file', input: { path: 'work/plan', content: `plan\nof ${id}\n` } },
    { tool: 'shell', input: { command: project.command(subject, id, random.between(0.3, 1.5)) } },
    send(project.assets[path], { path }),
  )
}

/** If the request brings the results of those calls, notes them and returns their turn. */
export function readResults({ last, messages }: ModelRequest, history: History): Turn | undefined {
  if (last.role !== 'tool') return undefined
  const at = messages.findLastIndex(({ calls }) => calls)
  const turn = history.turns[Number.parseInt(messages[at]?.calls?.[0]?.id.slice(1) ?? '', 10)]
  const download = history.downloads.findLast(({ name }) => name === turn?.id)
  for (const { tool, text } of messages.slice(at + 1)) {
    if (download && tool === 'send_file') download.result ??= { text, at: now() }
    if (turn && text.includes(LEFTOVER)) turn.metLeftover = true
  }
  return turn
}
