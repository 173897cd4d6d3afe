import { sentences, table } from './markdown.ts'

/** The part of JSON Schema that the OpenAPI document uses. */
export interface Schema {
  $ref?: string
  type?: string | string[]
  format?: string
  description?: string
  enum?: unknown[]
  default?: unknown
  minimum?: number
  maximum?: number
  items?: Schema
  properties?: Record<string, Schema>
  required?: string[]
  anyOf?: Schema[]
  oneOf?: Schema[]
  allOf?: Schema[]
}

export interface Field {
  name: string
  schema: Schema
  required: boolean
}

const partsOf = (schema: Schema): Schema[] => schema.anyOf ?? schema.oneOf ?? schema.allOf ?? []

export function typeOf(schema: Schema): string {
  const name = schema.$ref?.split('/').at(-1)
  if (name) return `[${name}](#${name.toLowerCase()})`
  if (schema.enum) return schema.enum.map((value) => `\`${value}\``).join(', ')
  const parts = partsOf(schema).filter((part) => part.$ref ?? part.type ?? partsOf(part).length)
  if (parts.length > 0) return [...new Set(parts.map(typeOf))].join(' or ')
  return [schema.type ?? 'any']
    .flat()
    .map((type) => {
      if (type === 'array') return `list of ${typeOf(schema.items ?? {})}`
      return type === 'string' ? (schema.format ?? type) : type
    })
    .join(' or ')
}

/** Nested fields too, as `watch.sources[].name`. */
export function fieldsOf(schema: Schema, path = ''): Field[] {
  if (schema.items) return fieldsOf(schema.items, `${path}[]`)
  const own = Object.entries(schema.properties ?? {}).flatMap(([key, field]) => {
    const name = path ? `${path}.${key}` : key
    const required = schema.required?.includes(key) ?? false
    return [{ name, schema: field, required }, ...fieldsOf(field, name)]
  })
  return [...own, ...partsOf(schema).flatMap((part) => fieldsOf(part, path))]
}

export function fieldTable(heading: string, fields: Field[]): string | false {
  const rows = fields.map(({ name, schema, required }) => [
    `\`${name}\`${required ? '' : ' (optional)'}`,
    typeOf(schema),
    sentences(
      schema.description?.replace(/\s*\n\s*/g, ' '),
      schema.maximum !== undefined && `from ${schema.minimum ?? 0} to ${schema.maximum}`,
      schema.default !== undefined && `default: \`${schema.default}\``,
    ),
  ])
  return rows.length > 0 && table([heading, 'Type', 'Meaning'], rows)
}
