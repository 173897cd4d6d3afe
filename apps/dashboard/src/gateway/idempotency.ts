import { ApiError } from './api.ts'

/** The gateway answered, and changed nothing. After any other failure it may have acted. */
export function isRefusal(error: unknown): error is ApiError {
  return error instanceof ApiError && error.status !== undefined && error.status < 500
}

/** Not `randomUUID`, which a page served over plain HTTP to a phone does not have. */
export function newKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-')
}
