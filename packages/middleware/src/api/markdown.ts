// Apart from responses.ts, so that the dashboard loads it only with its Markdown parser.
export { keepLiterals } from '@loopgate/engine/markdown'
