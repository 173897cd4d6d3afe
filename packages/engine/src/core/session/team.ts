import type { Inbound, Route } from '../../ports/channel.ts'
import type { LoopView, Message } from '../../ports/events.ts'
import { may, mayControl, mayManage, OPERATOR, type Rights } from '../../ports/rights.ts'
import { visible } from '../../text/visible.ts'
import type { Chain } from '../chains/types.ts'
import type { SessionTx } from './tx.ts'
import type { Session } from './types.ts'

const MOST_USERS = 200

/** Something that has an owner, or someone who acts. With no `creator`, it is the operator. */
interface Owned {
  creator?: string
  route?: Route
}

/** The admins of that chat's channel. Undefined where every user is one. */
export function adminsOf({ context }: SessionTx, route: Route | undefined): string[] | undefined {
  const access = context.access(route)
  return access?.admins?.filter((id) => access.allows(id))
}

/** Decided anew for each message, so that a change of the admins applies at once. */
export function rightsOf(tx: SessionTx, { route, from }: Omit<Inbound, 'text'>): Rights {
  const admins = adminsOf(tx, route)
  return admins && from && !admins.includes(from.id)
    ? { kind: 'member', userId: from.id }
    : OPERATOR
}

export function noteUser(tx: SessionTx, { route, from }: Omit<Inbound, 'text'>): void {
  if (!from || !adminsOf(tx, route)) return
  const { users = [] } = tx.session
  const known = userOf(tx.session, from.id)
  const name = from.name ?? known?.name
  const displayName = from.displayName ?? known?.displayName
  const others = users.filter(({ id }) => id !== from.id)
  tx.session.users = [...others, { id: from.id, name, displayName }].slice(-MOST_USERS)
}

function userOf({ users }: Session, id: string): Inbound['from'] {
  return users?.find((user) => user.id === id)
}

/** For the operator. A chat and the model get only `name`. */
export function shownName(user: Inbound['from']): string | undefined {
  return user?.name ?? user?.displayName
}

export function authorOf(from: Inbound['from']): Message['author'] {
  return from && { id: from.id, name: shownName(from) }
}

export function ownerView(session: Session, id: string | undefined): LoopView['owner'] {
  return id === undefined ? null : { id, name: shownName(userOf(session, id)) ?? null }
}

/** With the id, since anyone can take any name. */
export function describeUser(session: Session, id: string | undefined): string {
  if (id === undefined) return 'the operator'
  const name = userOf(session, id)?.name
  return name ? `${visible(name)} (${id})` : `user ${id}`
}

/** Completes "Only … can". */
export function describeAdmins(tx: SessionTx, route: Route | undefined): string {
  const admins = adminsOf(tx, route)?.map((id) => describeUser(tx.session, id)) ?? []
  return admins.length > 0 ? `an admin (${admins.join(', ')})` : 'the operator'
}

/** Why `actor` may not do what only admins may, if so. `action` completes "Only an admin can". */
export function adminRefusal(
  tx: SessionTx,
  actor: { rights: Rights; route?: Route },
  action: string,
): string | undefined {
  if (may(actor.rights, 'administer')) return undefined
  return `Only ${describeAdmins(tx, actor.route)} can ${action}.`
}

/** The same for what an owner may do too. */
export function ownerRefusal(
  tx: SessionTx,
  actor: { rights: Rights; route?: Route },
  owner: string | undefined,
  action: string,
): string | undefined {
  if (mayManage(actor.rights, owner)) return undefined
  if (owner === undefined) return adminRefusal(tx, actor, action)
  const who = `its owner, ${describeUser(tx.session, owner)}, or ${describeAdmins(tx, actor.route)}`
  return `Only ${who} can ${action}.`
}

/** What a command with no name applies to. An admin also has the loops that no present user owns. */
export function isOwn(tx: SessionTx, actor: Owned & { rights: Rights }, work: Owned): boolean {
  const admins = adminsOf(tx, work.route)
  if (!mayManage(actor.rights, work.creator)) return false
  if (!admins || work.creator === undefined || work.creator === actor.creator) return true
  if (!tx.context.allows(work.route, work.creator)) return true
  return actor.creator === undefined && admins.includes(work.creator)
}

/** Whether a message with these rights bears on the chain. A goal takes only its owner's and an admin's. */
export function maySteer(rights: Rights, chain: Chain): boolean {
  return mayControl(rights, chain.rights) && (!chain.goal || mayManage(rights, chain.goal.creator))
}

/** Lists name owners only where there is more than one person to tell apart. */
export function isShared({ users, loops }: Session): boolean {
  const [first] = users ?? []
  const isOther = (id: string | undefined): boolean => id !== undefined && id !== first?.id
  return Boolean(first && (users?.[1] || loops.some(({ creator }) => isOther(creator))))
}
