// What models write outside code spans, for every reader of Markdown.

/** Every character must show. */
export const LITERALS = [
  'src/__init__.py',
  '__init__',
  'call __init__ and then __main__.',
  'obj.__class__.__name__ and _foo_bar_',
  'a_b_c and a_b_ c',
  '2*3*4',
  '2**3**4 and 2 ** 3 ** 4',
  '(a+b)*(c+d)*e',
  'count(*) and count(*)',
  '*.ts and *.js',
  'find *foo*bar*',
  '*.test.* or "*" or "*"',
  'src/**/*.ts and **/node_modules/**',
  'f(*args, **kwargs)',
  'cron */5 */2 * * *',
  '* * * * *',
  '* * * * * *',
  '*/5 * * * *',
  '* */2 * * MON-FRI',
  '* 9 * * 1-5 /bin/backup.sh',
  '长*宽*高',
  String.raw`C:\Users\_x`,
  String.raw`C:\_a\*.log and \\server\share and ..\_b`,
  String.raw`grep foo\.bar \[x\] \$HOME`,
  'make \\\ninstall',
  '~/a ~/b',
  'a~~b~~c',
]

/** Each with the text that shows. */
export const EMPHASIS = [
  ['**bold**, *it*, _it_ and ~~gone~~', 'bold, it, it and gone'],
  ['__two words__', 'two words'],
  ['**Note:** (*a*) **yes**/**no** **file**s', 'Note: (a) yes/no files'],
  ['***all*** ***a** b* **a *b***', 'all a b a b'],
  ['**/loop status** **.env** **`a_b`**', '/loop status .env a_b'],
  ['**src/**: code, **.github/workflows/**.', 'src/: code, .github/workflows/.'],
  ['这是**重点**内容', '这是重点内容'],
  [String.raw`\*not\* a\_b`, '*not* a_b'],
]
