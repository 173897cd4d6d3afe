import type { Origin } from './agent.ts'
import type { FileRef, IncomingFile } from './files.ts'

/** The exact chat, topic or thread. Only the named channel can read `address`. */
export interface Route {
  channel: string
  address: string
}

export interface Button {
  label: string
  /** At most 64 ASCII characters. Hand it to `engine.press`. */
  data: string
}

/** Carries messages to one platform. */
export interface Channel {
  readonly name: string
  /** A thrown error counts as `later`. One message of a session is in flight at a time. */
  deliver(message: Outgoing): Promise<Delivery>
  /** Shows a typing sign. Called every few seconds during a turn; only `gone` has an effect. */
  typing?(address: string): Promise<Delivery | undefined>
  /**
   * Changes what the chat shows, and notifies nobody. One attempt, outside the outbox. `sent` also
   * means that nothing differed, and `rejected` that the message can no longer be changed.
   */
  update?(update: MessageUpdate): Promise<Delivery>
  /** The platform limits edits of an older message, so a status message is replaced at this age. */
  readonly editWindowMs?: number
  /** The largest `Outgoing.file` that it sends. Without it, the chat is told where to find a file. */
  readonly fileBytes?: number
  /** How its session ids begin, such as `slack:`. Chat Completions clients are refused those. */
  readonly sessionPrefix?: string
  /** What the platform can show, in a sentence for the model. Default: Markdown. */
  readonly display?: string
  /** Its users can be anywhere. If no zone is set and the machine's is UTC, a chat is asked for its own. */
  readonly asksTimezone?: boolean
  /** Who may use this channel, and the setting that lists them. Without it, everyone may. */
  readonly access?: Access
}

export interface Access {
  allows(userId: string): boolean
  setting: string
  /** The ids of its admins. Without it, every user is one, and loops have no owners. */
  admins?: readonly string[]
  /** The address of the direct chat with a user, where an admin gets requests from other chats. */
  directAddress?(userId: string): string
}

export interface Outgoing {
  /** The same on every attempt; at most 16 characters. */
  readonly id: string
  readonly sessionId: string
  readonly address: string
  /** `assistant` is the model's Markdown. A `notice` is plain text, to be shown exactly as it is. */
  readonly role: 'assistant' | 'notice'
  /** With `user`, someone is waiting: send it ahead of other chats' ticks. */
  readonly origin: Origin
  readonly text: string
  readonly buttons: readonly Button[]
  /** Send this in place of `text`, which only names it. */
  readonly file?: FileRef & { bytes: Uint8Array }
  /** The id of the one user to notify: a reminder's creator. */
  readonly mention?: string
  /** Send it without a notification, where the platform can. */
  readonly silent?: boolean
  /** How many parts of a long message earlier attempts sent. Skip them. */
  readonly sentParts: number
  /** Stores that one more part arrived. Await it after each part but the last. */
  partSent(messageId?: string): Promise<void>
  /** Aborts on shutdown. */
  readonly signal: AbortSignal
}

/** `text` is plain, as a notice's is. What does not fit in one message is `rejected`. */
export type MessageUpdate = {
  readonly address: string
  /** A newer state will follow, so answer `later` if the platform is busy. */
  readonly routine?: boolean
  readonly signal?: AbortSignal
} /** `buttons` replace the old ones. Without `text`, the text stays. */ & (
  | { kind: 'edit'; messageId: string; text?: string; buttons: readonly Button[] }
  /** A new message for later edits. The result must have its `messageId`. */
  | { kind: 'post'; text: string; buttons: readonly Button[] }
  | { kind: 'delete'; messageId: string }
)

export type Delivery =
  /** With the platform's `messageId`, a command in reply to this message can mean its loop. */
  | { status: 'sent'; messageId?: string }
  | { status: 'later'; reason: string; retryInMs?: number }
  /** Blocked, kicked or deleted: the chat's loops pause. */
  | { status: 'gone'; reason: string }
  | { status: 'moved'; to: Destination }
  /** The chat is there but will never take this message: a notice is sent in its place. */
  | { status: 'rejected'; reason: string }

export interface Destination {
  sessionId: string
  agentId: string
  address: string
}

/** Something a user wrote or pressed. */
export interface Inbound {
  sessionId: string
  text: string
  /** Whose outer-loop settings apply. Default: the session's own. */
  agentId?: string
  /** Where replies go. Default: the session's last route; with none, storing a reply delivers it. */
  route?: Route
  /**
   * Give `name` in a group, so that the model sees who is speaking. In a direct chat give
   * `displayName`, which only the operator sees.
   */
  from?: { id: string; name?: string; displayName?: string }
  /** A second arrival with this key in the session acts no more, and gets the first one's reply. */
  key?: string
  /** Send a command's reply through the channel too, in order and with retries. */
  deliverReply?: boolean
  /** Someone else wrote `text`, so it is no command and names no host. */
  forwarded?: boolean
  /** They are stored before `receive` resolves. With a file, `text` may be empty. */
  files?: IncomingFile[]
  /** For a platform that delivers one message in pieces, such as an album or a long text. */
  piece?: {
    /** It joins an open message of this group. */
    group: string
    /** More may follow, so the message waits two seconds. */
    isOpen: boolean
    /** What goes between its text and the next piece's. Default: a line break. */
    separator?: string
  }
  /** The kinds of what else came with the text, such as `sticker`. The model is told that it cannot see them. */
  attachments?: string[]
  /** The message that this one answers. */
  replyTo?: {
    /** As `Delivery` gave it. */
    messageId?: string
    text?: string
    attachments?: string[]
    /** Read in place of `attachments`, unless the reply is a command or has files of its own. */
    files?: IncomingFile[]
    /** The `data` of its buttons. */
    buttons?: string[]
  }
}

export type Receipt =
  /** The reply is plain text. */
  | { kind: 'command'; reply: string; buttons: Button[]; duplicate?: boolean }
  | { kind: 'queued'; duplicate?: boolean }
  /** Nothing was stored. The channel sends `reply` itself; it is absent when the stranger was told lately. */
  | { kind: 'stranger'; reply?: string }
