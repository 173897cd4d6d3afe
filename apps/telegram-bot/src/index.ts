export { attachTelegram } from './attach.ts'
export { checkTelegram } from './connection.ts'
export type { TelegramOptions } from './options.ts'
export { startTelegram, type TelegramBot } from './start.ts'
