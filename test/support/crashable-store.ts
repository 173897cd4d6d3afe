import type { Store } from '@loopgate/engine'

/**
 * After `crash`, nothing more reaches the database, as after `kill -9`. Only `close` still works,
 * since the system would free a killed process's locks.
 */
export function crashable(real: Store): { store: Store; crash(): void } {
  let crashed = false
  const store = new Proxy(real, {
    get(_, name) {
      const member = Reflect.get(real, name)
      if (typeof member !== 'function') return member
      return (...args: unknown[]) =>
        crashed && name !== 'close'
          ? Promise.reject(new Error('the process is gone'))
          : member.apply(real, args)
    },
  })
  return {
    store,
    crash() {
      crashed = true
    },
  }
}
