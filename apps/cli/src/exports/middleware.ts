export { type LoopOptions, loop } from '@loopgate/middleware'
