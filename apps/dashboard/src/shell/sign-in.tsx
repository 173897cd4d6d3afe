import type { TargetedSubmitEvent, VNode } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import { Button } from '../ui/button.tsx'
import { Field } from '../ui/field.tsx'
import { Problem } from '../ui/panel.tsx'
import { tokenIn } from './token.ts'

interface Props {
  problem?: string
  onSubmit(token: string): Promise<void>
}

export function SignIn({ problem, onSubmit }: Props): VNode {
  const [isBusy, setBusy] = useState(false)
  const form = useRef<HTMLFormElement>(null)
  useEffect(() => {
    document.title = 'Sign in · Loopgate'
    form.current?.querySelector('input')?.focus()
  }, [])

  async function submit(event: TargetedSubmitEvent<HTMLFormElement>): Promise<void> {
    event.preventDefault()
    setBusy(true)
    await onSubmit(tokenIn(String(new FormData(event.currentTarget).get('token'))))
    setBusy(false)
  }

  return (
    <main class="sign-in">
      <form class="card" ref={form} onSubmit={submit}>
        <img src="icon.svg" alt="" width={40} height={40} />
        <div>
          <h1>Sign in to Loopgate</h1>
          <p class="muted">
            Open the link that the gateway printed at its start, or paste its token.
          </p>
        </div>
        <Field label="Token" name="token" type="password" required />
        <Problem text={isBusy ? undefined : problem} />
        <Button type="submit" look="primary" isOff={isBusy}>
          Sign in
        </Button>
        <p class="hint">
          The token is in <code>~/.loopgate/token</code>, unless you set <code>LOOPGATE_TOKEN</code>{' '}
          or another home. This browser keeps it until you sign out.
        </p>
      </form>
    </main>
  )
}
