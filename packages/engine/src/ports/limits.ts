export const limits = {
  promptCharacters: 16_000,
  messageCharacters: 100_000,
  idCharacters: 256,
  waitingMessages: 100,
  waitingEvents: 1000,
  eventsInHistory: 20,
  eventMegabytes: 25,
  fileMegabytes: 20,
  filesPerMessage: 10,
  loopsPerSession: 100,
  maxContinuations: 20,
  modelSteps: 20,
} as const

export const FILE_BYTES = limits.fileMegabytes * 2 ** 20
