import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { bundle, ROOT, scratchFolder } from '../support/gateway.ts'

/** Real faults to put into a copy of the bundle, to see that the runner catches them. */
const plants: Record<string, [sound: string, faulty: string]> = {
  'stuck-reply': ['if (sending && isLost(sending))', 'if (false)'],
  'repeated-slot': ['void 0;\n\tif (slot?.kind === "time") {', 'void 0;\n\tif (loop.ticks % 9) {'],
  // The baseline moves with the read, so a change is lost if its tick is cut off.
  'lost-change': [
    'if (wakes(read) && !tx.context.agent.remindersOnly) {',
    'if (wakes(read)) { acceptRead(tx, loop, watch, read);',
  ],
  'deaf-cancel': ['session.loops = session.loops.filter((other) => other !== loop);', 'return;'],
}

/** The command to run. It is a copy, so that a build meanwhile changes nothing. */
export function copyOfBundle(plant: string | undefined): string {
  const folder = scratchFolder()
  const cli = join(folder, 'cli')
  cpSync(dirname(bundle()), cli, { recursive: true })
  cpSync(join(ROOT, 'dist/dashboard'), join(folder, 'dashboard'), { recursive: true })
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'))
  writeFileSync(join(folder, 'package.json'), '{"type":"module"}')
  if (plant !== undefined) {
    const [sound, faulty] = plants[plant] ?? []
    if (!sound || !faulty) throw new Error(`--plant takes one of: ${Object.keys(plants)}`)
    const file = readdirSync(cli)
      .map((name) => join(cli, name))
      .find((path) => readFileSync(path, 'utf8').includes(sound))
    if (!file) throw new Error(`The bundle no longer holds "${sound}".`)
    writeFileSync(file, readFileSync(file, 'utf8').replace(sound, faulty))
  }
  return join(cli, 'loopgate.js')
}
