import type { Button } from '@loopgate/engine'
import {
  type APIActionRowComponent,
  type APIButtonComponent,
  ButtonStyle,
  ComponentType,
  MessageFlags,
  type RESTPostAPIChannelMessageJSONBody,
} from 'discord.js'

const ROWS = 5
const LONGEST_ROW = 5
/** A loop's buttons, or a request's. */
const GROUP = 3
const LABEL_LIMIT = 80

export type Body = RESTPostAPIChannelMessageJSONBody

/** One request body for each part. None pings or previews a link; the last has the buttons. */
export function bodiesOf(parts: string[], buttons: readonly Button[] = []): Body[] {
  return parts.map((part, index) => ({
    content: part.toWellFormed(),
    allowed_mentions: { parse: [] },
    flags: MessageFlags.SuppressEmbeds,
    components: index === parts.length - 1 ? rowsOf(buttons) : [],
  }))
}

/** A row for each group while they fit. The engine sends no more than five full rows hold. */
function rowsOf(buttons: readonly Button[]): APIActionRowComponent<APIButtonComponent>[] {
  const width = buttons.length <= ROWS * GROUP ? GROUP : LONGEST_ROW
  return Array.from({ length: Math.ceil(buttons.length / width) }, (_, row) => ({
    type: ComponentType.ActionRow,
    components: buttons.slice(row * width, (row + 1) * width).map(({ label, data }) => ({
      type: ComponentType.Button,
      style: ButtonStyle.Secondary,
      label: label.slice(0, LABEL_LIMIT).toWellFormed(),
      custom_id: data,
    })),
  }))
}
