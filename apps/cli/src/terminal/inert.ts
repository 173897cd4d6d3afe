/** Control characters but the tab and line feed, and the marks that reverse the order of text. */
const ACTIVE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu

/**
 * Text that a terminal only shows. Control characters are spelled out and not dropped, so that
 * nobody approves a command that differs from the one on the screen. JSON stays valid and equal.
 */
export function inert(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(ACTIVE, (active) => `\\u${active.charCodeAt(0).toString(16).padStart(4, '0')}`)
}
