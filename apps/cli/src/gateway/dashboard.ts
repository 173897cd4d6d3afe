import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join, sep } from 'node:path'
import type { Hono } from 'hono'
import { getMimeType } from 'hono/utils/mime'

const HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "font-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-cache',
}

/** A route for each file, read once: no request names a path, and an upgrade mixes no versions. */
export function addDashboard(app: Hono, folder: string): void {
  for (const file of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
    if (!statSync(join(folder, file)).isFile()) continue
    const body = new Uint8Array(readFileSync(join(folder, file)))
    const headers = { ...HEADERS, 'content-type': getMimeType(file) ?? 'application/octet-stream' }
    const path = file === 'index.html' ? '/' : `/${file.replaceAll(sep, '/')}`
    app.get(path, (c) => c.body(body, 200, headers))
  }
}
