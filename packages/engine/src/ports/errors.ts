export type ErrorCode =
  | 'invalid_request'
  | 'not_found'
  | 'conflict'
  | 'key_reused'
  | 'too_long'
  | 'too_many_waiting'
  | 'store_unavailable'

/** A refusal whose message is written for the user. Nothing was changed. */
export class LoopgateError extends Error {
  override readonly name = 'LoopgateError'
  readonly code: ErrorCode

  constructor(code: ErrorCode, message: string) {
    super(message)
    this.code = code
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}
