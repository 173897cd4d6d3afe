export { type CommandName, commandName, parseCommand } from './command.ts'
export { commandMenu } from './help.ts'
export { readLoopName } from './name.ts'
export { readLoopRequest } from './request.ts'
