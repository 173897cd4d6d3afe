/** A bad argument or setting. Trying again will not help, and exit code 2 says so. */
export class UsageError extends Error {}
