// All that format 2 added to what is stored.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createSources } from '@loopgate/sources'
import type { Script } from '../fakes/model.ts'
import { openStage, START, usualScript } from './stage.ts'

export const LONG_PROMPT = `review these: ${'Zoë 🦉 wrote a line. '.repeat(700)}That is all.`

const script: Script = (request) => {
  const { user, last } = request
  if (user.includes('for the first time') && last.role !== 'tool') {
    const note = { tool: 'loop_note', input: { text: 'lowest so far: 349' } }
    return { calls: [note, { tool: 'loop_watch', input: { ignore: ['* views'] } }] }
  }
  if (user.includes('Next action: work towards')) return 'Begun.\nNext action in 10m: look again'
  if (user.startsWith('deploy it')) return 'Deploying.\nNext action in 20m: read the deploy log'
  if (user.startsWith('pick a port')) return 'Looked.\nNext action: choose the port'
  if (user.includes('Next action: choose')) return 'Which port should I use?'
  return usualScript(request)
}

export function writePage(home: string, price: number, noise: number): void {
  const lines = ['Lamp', `Price ${price}`, `Updated at ${noise}`, `${noise} views`]
  writeFileSync(join(home, 'page.txt'), lines.join('\n'))
}

/** With a price, and with commands that run in `home`. */
export function openStageV2(url: string, home: string, now: number) {
  const sources = createSources({ shell: { cwd: home, env: { PATH: process.env.PATH } } })
  return openStage(url, home, now, { script, sources, price: { input: 3, output: 15 } })
}

export async function fill(url: string, home: string): Promise<void> {
  const stage = await openStageV2(url, home, START)
  const { engine, settle } = stage
  const send = (address: string, text: string) => stage.send(address, text).then(settle)
  await engine.start()
  writePage(home, 349, 1)
  await send(
    'watch',
    '/loop 5m --now --watch "cat page.txt" --ignore "Updated at *" mind the price',
  )
  await send('money', '/loop 10m --now --budget $2 count the stock')
  await send('zone', '/loop timezone Asia/Tokyo')
  await send('zone', '/loop at 17:15 --name once call the bank')
  await send('reminder', '/loop remind me in 20m to stretch')
  await send('window', '/loop 10m --between 8:20-8:30 --days mon-fri check the queue')
  await send('long', `/loop 30m ${LONG_PROMPT}`)
  await send('grant', '/loop 30m --now tidy up')
  const [request] = (await engine.approvals.list()).approvals
  await send('grant', `/approve ${request?.id} always`)
  await send('asking', '/loop 1h --now tidy up')
  await send('wait', '/outerloop on')
  await send('wait', 'deploy it')
  await send('goal', '/outerloop until it is built --check "test -f built" --max 7 --budget $1')
  await send('question', '/outerloop on')
  await send('question', 'pick a port')
  await engine.proxy.command({ sessionId: 'web', text: '/loop 30m tidy up the deploy' }, [
    { role: 'system', content: 'You work for Acme.' },
    { role: 'user', content: 'I deploy to staging' },
  ])
  await stage.close()
}
