/** How a call names one chain. */
export function oneChain(
  sessionId: string,
  chainId: string,
): { param: { chainId: string }; query: { sessionId: string } } {
  return { param: { chainId }, query: { sessionId } }
}
