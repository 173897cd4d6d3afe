// The rules for files that users send, and for files that the agent sends back.
import { type Debt, type Fault, type History, met, turnsBySubject } from './history.ts'

const MAY_FAIL_A_WRITE: Fault['kind'][] = ['freeze', 'database down', 'disk full']

export function* filesOwed(history: History): Iterable<Debt> {
  const turnsOf = turnsBySubject(history)
  for (const { subject, name, digest, failure } of history.uploads) {
    const blind = turnsOf(subject).find(({ files }) => !files?.includes(digest))
    if (!blind) continue
    const what = `a notice that ${name} did not reach ${blind.id}`
    yield { rule: 'files arrive whole', what, dueAt: blind.startedAt, paidAt: failure?.at }
  }
  for (const { name, result, copies } of history.downloads) {
    if (!result?.text.includes('Sent.')) continue
    const what = `the file ${name}`
    yield { rule: 'files arrive whole', what, dueAt: result.at, paidAt: copies[0]?.at }
  }
}

export function* wrongFiles(history: History): Iterable<string> {
  for (const { name, sentAt, failure } of history.uploads) {
    if (failure && !met(history, [...MAY_FAIL_A_WRITE, 'channel down'], sentAt, failure.at))
      yield `${name} failed without cause: ${failure.text}`
  }
  for (const { name, digest, calledAt, result, copies } of history.downloads) {
    if (copies.some((copy) => copy.digest !== digest)) yield `${name} came with other bytes`
    if (!result || result.text.includes('Sent.')) continue
    if (!met(history, MAY_FAIL_A_WRITE, calledAt, result.at))
      yield `${name} was refused without cause: ${result.text}`
  }
}
