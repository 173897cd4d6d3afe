/** A `Date` header has whole seconds and may be cached for one, so less than this is noise. */
const TOLERANCE_MS = 2500

let skewMs = 0

/** The gateway's time, so that countdowns hold on a device whose clock is wrong. */
export function now(): number {
  return Date.now() + skewMs
}

export function noteGatewayTime(dateHeader: string | null, sentAt: number): void {
  const receivedAt = Date.now()
  if (!dateHeader || receivedAt - sentAt > TOLERANCE_MS / 2) return
  const measured = Date.parse(dateHeader) + 500 - receivedAt
  if (Math.abs(measured - skewMs) > TOLERANCE_MS) skewMs = measured
}
