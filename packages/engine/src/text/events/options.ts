import { impossible } from '../commands/refusal.ts'
import { MASK } from '../url-secrets.ts'

/** The text is never repeated: it may be the secret itself. */
export function readSecretName(text: string): string {
  const name = text.trim().replace(/^\$\{?(\w+)\}?$/, '$1')
  if (/^[A-Za-z_]\w{0,99}$/.test(name)) return name
  throw impossible(
    '--secret takes the name of an environment variable, such as HOOK_SECRET, and not the secret itself.',
  )
}

/** Gives the topic's own URL, also for one of its subscription URLs. */
export function readTopicUrl(text: string): string {
  const typed = text.trim().replace(/^<(.*)>$/, '$1')
  const url = typed.length <= 2000 && URL.canParse(typed) ? new URL(typed) : undefined
  const path = url?.pathname.replace(/\/$/, '').replace(/(?<=.)\/(?:json|sse|raw|ws)$/, '') ?? ''
  if (!url || !/^https?:$/.test(url.protocol) || !/\/[\w-]{1,64}$/.test(path))
    throw impossible('--ntfy takes the URL of one topic, such as https://ntfy.sh/my-topic.')
  if (url.username || url.password)
    throw impossible(
      '--ntfy takes no URL with a user or password in it. Put a token in hosts.json.',
    )
  if ([...url.searchParams.values()].includes(MASK))
    throw impossible(`--ntfy has ${MASK} in place of a key. Give the whole URL.`)
  return url.origin + path + url.search
}

/** Such a request needs no schedule. */
export function asksForHook({
  hook,
  ntfy,
  expect,
}: Partial<Record<'hook' | 'ntfy' | 'expect', unknown>>): boolean {
  return Boolean(hook || ntfy || expect)
}
