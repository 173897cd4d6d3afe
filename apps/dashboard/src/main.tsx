import inter from '@fontsource-variable/inter/files/inter-latin-wght-normal.woff2'
import { render } from 'preact'
import { App } from './shell/app.tsx'
import { applyTheme } from './shell/theme.tsx'
import { takeLinkToken } from './shell/token.ts'
import { ignoreDoubleClicks } from './ui/double-click.ts'
import './styles/base.css'
import './styles/controls.css'
import './styles/shell.css'
import './styles/panels.css'
import './styles/loops.css'
import './styles/loop-page.css'
import './styles/approvals.css'
import './styles/needs-you.css'
import './styles/usage.css'
import './styles/chains.css'
import './styles/sessions.css'
import './styles/markdown.css'

const linkToken = takeLinkToken()
applyTheme()
ignoreDoubleClicks()
// Imported here and not in CSS, so that the build lists the font's licence.
document.fonts.add(new FontFace('Inter', `url(${inter})`, { weight: '100 900', display: 'swap' }))
render(<App linkToken={linkToken} />, document.body)
