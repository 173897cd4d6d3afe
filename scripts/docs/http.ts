import { gatewayAnswer } from './gateway.ts'
import { fieldsOf, fieldTable, type Schema, typeOf } from './json-schema.ts'
import { generatedFrom, page, sentences } from './markdown.ts'

interface Body {
  description?: string
  content?: Record<string, { schema: Schema }>
}

interface Operation {
  summary: string
  description?: string
  tags: string[]
  parameters?: { name: string; in: string; required?: boolean; schema: Schema }[]
  requestBody?: Body
  responses: Record<string, Body>
}

interface OpenApi {
  info: { description: string }
  paths: Record<string, Record<string, Operation>>
  components: { schemas: Record<string, Schema> }
}

type Block = string | false | undefined

export async function httpReference(): Promise<string> {
  const { info, paths, components }: OpenApi = JSON.parse(await gatewayAnswer('/openapi.json'))
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      title: `${method.toUpperCase()} ${path}`,
      ...operation,
    })),
  )
  const groups = [...new Set(routes.map(({ tags }) => tags[0]))].sort()
  return page([
    generatedFrom('the route descriptions in packages/middleware/src'),
    '# HTTP reference',
    '`GET /openapi.json` gives the same as an OpenAPI document. The [guide](../http-api.md) explains tokens and paging.',
    [...groups, 'Errors', 'Objects']
      .map((group = '') => `[${group}](#${group.toLowerCase().replaceAll(' ', '-')})`)
      .join(' · '),
    ...groups.flatMap((group) => [
      `## ${group}`,
      ...routes.filter(({ tags }) => tags[0] === group).flatMap(routeBlocks),
    ]),
    '## Errors',
    info.description,
    '## Objects',
    ...Object.entries(components.schemas).flatMap(([name, schema]) => [
      `### ${name}`,
      sentences(schema.description),
      fieldTable('Field', fieldsOf(schema)),
    ]),
  ])
}

function routeBlocks(route: Operation & { title: string }): Block[] {
  const parameters = (place: string) =>
    (route.parameters ?? [])
      .filter((parameter) => parameter.in === place)
      .map(({ name, schema, required = false }) => ({ name, schema, required }))
  return [
    `### \`${route.title}\``,
    sentences(route.summary),
    route.description,
    fieldTable('Query', parameters('query')),
    fieldTable('Header', parameters('header')),
    ...(route.requestBody ? bodyBlocks('Body', route.requestBody) : []),
    ...Object.entries(route.responses)
      .filter(([status]) => status !== 'default')
      .flatMap(([status, body]) => bodyBlocks(status, body)),
  ]
}

function bodyBlocks(label: string, { description, content = {} }: Body): Block[] {
  const [mediaType, { schema = {} } = {}] = Object.entries(content)[0] ?? []
  const form = mediaType !== 'application/json' && mediaType && `sent as \`${mediaType}\``
  return [
    `**${label}:** ${sentences(description, schema.$ref && `see ${typeOf(schema)}`, form)}`,
    fieldTable('Field', fieldsOf(schema)),
  ]
}
