import type { FileRef } from '../../ports/files.ts'
import type { OptionChanges, OptionValues, StoredOptions } from '../options/rows.ts'
import type { Schedule } from '../schedule/schedule.ts'
import type { GoalSpec } from './goal.ts'

/** A loop as it was asked for, read and checked. The options' fields come from their table. */
export interface LoopSpec extends StoredOptions {
  /** Lower case; `default` for the unnamed loop. */
  name: string
  prompt: string
  schedule: Schedule
  /** `name` is only a stem: the loop takes a free name like it, and replaces nothing. */
  ownName?: boolean
  /** What the confirmation must point out, such as a limit that stayed in the prompt. */
  remarks?: string[]
}

interface Subject {
  prompt: string
  /** Any schedule that `/loop` reads: `5m`, `daily 09:00`, `auto`. */
  interval?: string
  cron?: string
}

/** A loop asked for by a program: the options of `/loop` as fields. */
export interface LoopRequest extends Subject, OptionValues {}

/** What an edit changes. `false` removes an option. */
export interface LoopChange extends Partial<Subject>, OptionChanges {}

export type LoopAction = 'cancel' | 'pause' | 'resume' | 'run'

/** Minutes of the day. `to` is outside. */
export interface QuietHours {
  from: number
  to: number
}

export interface Zoned {
  /** It has a day or a time of day and names no zone, so it was read in the chat's, or the edited loop's. */
  usesChatZone?: true
}

/** Without `name`, it means the one that repeats, or else the last one sent. A button gives `loopId`. */
export type ReminderAnswer = { name?: string; loopId?: string } & (
  | { type: 'reminder.done' }
  | { type: 'reminder.snooze'; until: { afterMs: number } | { at: number } }
)

export type Command =
  | (ReminderAnswer & Zoned)
  | { type: 'memory.show' | 'memory.clear' }
  /** Without `hours`, it asks for the chat's. */
  | ({ type: 'chat.quiet'; hours?: QuietHours | 'off' } & Zoned)
  /** Without a name, it takes the chat's names away. */
  | { type: 'chat.name'; name?: string; wasTaken?: boolean }
  | ({ type: 'loop.start'; spec: LoopSpec } & Zoned)
  | ({ type: 'loop.edit'; name: string; request: LoopChange } & Zoned)
  /** Starts nothing. `text` is the reply, and `words` what the user typed after `/loop`. */
  | ({ type: 'loop.unclear'; text: string; words: string } & Zoned)
  /** Without a zone, it asks for the chat's. */
  | { type: 'loop.timezone'; timezone?: string }
  | { type: 'loop.status'; name?: string; isList?: true; page?: number }
  | { type: 'loop.history'; name?: string }
  /** `isEvery`: it says `all`, and so means other users' loops too. */
  | { type: 'loop.control'; action: LoopAction; name?: string; isEvery?: true }
  | { type: 'outerloop.status' }
  /** A button names its goal by the start of the chain's id. */
  | { type: 'outerloop.resume'; id?: string }
  | { type: 'outerloop.diff' }
  | { type: 'outerloop.set'; enabled?: boolean; maxContinuations?: number }
  | { type: 'outerloop.goal'; spec: GoalSpec }
  | { type: 'approval.list' }
  /** `name` is a loop's, or else the id of one grant. */
  | { type: 'approval.revoke'; name?: string }
  | { type: 'approval.answer'; id: string; answer: 'approve' | 'always' | 'deny' }
  | { type: 'stop' | 'new' }
  /** Changes nothing: help, a usage text or an error. */
  | { type: 'reply'; text: string; file?: FileRef }

/** A loop as a file has it. */
export interface LoopDefinition extends Partial<LoopRequest> {
  sessionId: string
}

export interface ApplyStep {
  sessionId: string
  name: string
  /** `finished`: it ran to its end and the file has not changed it, so it does not start again. */
  action: 'create' | 'update' | 'end' | 'unchanged' | 'finished'
  /** The fields that an update changes. */
  fields?: string[]
}

/** With any error, there are no steps. `index` is the loop's place in the list. */
export interface ApplyResult {
  steps: ApplyStep[]
  errors: { index: number; message: string }[]
}
