import { expect, test } from 'vitest'
import { failingLine, failingLines, lastLines, plainOutput } from './failing-lines.ts'

const many = (line, count = 150) => Array.from({ length: count }, (_, n) => line(n)).join('\n')
const red = (text) => `\x1b[1m\x1b[31m${text}\x1b[39m\x1b[22m`
const green = (text) => `\x1b[32m${text}\x1b[39m`
const COVERAGE = many((n) => ` file${n}.ts |   91.2 |    80 |   100 | 12-14`)

// Each has passing tests on both sides, named "handles error N". Then what must be shown, best line first.
const OUTPUTS = {
  vitest: [
    `> shop@1.0.0 test
> vitest run

stderr | src/log.test.ts > logs
Error: connection refused, as this test expects
${many((n) => ` ${green('✓')} src/a${n}.test.ts > handles error ${n} 2ms`)}
 ❯ src/cart.test.ts (4 tests | 1 failed) 9ms
   ${red('×')} adds tax 5ms
${many((n) => ` ${green('✓')} src/b${n}.test.ts > handles error ${n} 2ms`)}

⎯⎯⎯⎯⎯⎯⎯ Failed Tests 1 ⎯⎯⎯⎯⎯⎯⎯

 ${red('FAIL')}  src/cart.test.ts > adds tax
${red('AssertionError')}: expected 100 to be 119 // Object.is equality

- Expected
+ Received

- 119
+ 100

 ❯ src/cart.test.ts:14:22

 Test Files  1 failed | 300 passed (301)
      Tests  ${red('1 failed')} | 303 passed (304)
${COVERAGE}`,
    ['× adds tax', 'expected 100 to be 119', 'src/cart.test.ts:14:22', '1 failed | 303 passed'],
  ],
  jest: [
    `${many((n) => `${green('PASS')} src/handles error ${n}.test.js`)}
${red('FAIL')} src/cart.test.js
  ● cart › adds tax

    expect(received).toBe(expected) // Object.is equality

    Expected: 119
    Received: 100

    > 14 |   expect(total(cart)).toBe(119)
         |                       ^

      at Object.toBe (src/cart.test.js:14:23)
${many((n) => `PASS src/handles error ${n}b.test.js`)}
${COVERAGE}
Tests:       1 failed, 300 passed, 301 total
Time:        4.1 s`,
    ['FAIL src/cart.test.js', 'cart › adds tax', 'Expected: 119', 'Received: 100', '1 failed'],
  ],
  'node --test, as TAP': [
    `TAP version 13
${many((n) => `# Subtest: handles error ${n}\nok ${n} - handles error ${n}\n  ---\n  duration_ms: 0.2\n  ...`)}
# Subtest: adds tax
not ok 151 - adds tax
  ---
  duration_ms: 1.9
  location: '/shop/cart.test.js:5:1'
  failureType: 'testCodeFailure'
  error: |-
    Expected values to be strictly equal:

    100 !== 119

  code: 'ERR_ASSERTION'
  stack: |-
    Test.run (node:internal/test_runner/test:796:25)
  ...
${many((n) => `ok ${n + 152} - handles error ${n}`)}
# pass 300
# fail 1`,
    ['not ok 151 - adds tax', '100 !== 119', 'cart.test.js:5:1', '# fail 1'],
  ],
  'node --test': [
    `${many((n) => green(`✔ handles error ${n} (0.2ms)`))}
${red('✖ adds tax (1.9ms)')}
${many((n) => green(`✔ handles error ${n}b (0.2ms)`))}
ℹ pass 300
ℹ fail 1

✖ failing tests:

test at cart.test.js:5:1
✖ adds tax (1.9ms)
  AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:

  100 !== 119

      at TestContext.<anonymous> (/shop/cart.test.js:6:10)
      at Test.run (node:internal/test_runner/test:796:25)`,
    ['✖ adds tax', '100 !== 119', 'fail 1'],
  ],
  pytest: [
    `============================= test session starts ==============================
${many((n) => `tests/test_a.py::handles error ${n} ${green('PASSED')}   [ 40%]`)}
tests/test_cart.py::test_tax ${red('FAILED')}   [ 50%]
${many((n) => `tests/test_b.py::handles error ${n} PASSED   [ 90%]`)}
=================================== FAILURES ===================================
___________________________________ test_tax ___________________________________

    def test_tax():
>       assert total(cart) == 119
${red('E       assert 100 == 119')}

tests/test_cart.py:14: AssertionError
${COVERAGE}
FAILED tests/test_cart.py::test_tax - assert 100 == 119
======================== 1 failed, 300 passed in 1.20s =========================`,
    ['test_cart.py::test_tax', 'E       assert 100 == 119', 'test_cart.py:14', '1 failed, 300'],
  ],
  'go test': [
    `${many((n) => `=== RUN   handles error ${n}\n--- PASS: handles error ${n} (0.00s)`)}
=== RUN   TestTax
    cart_test.go:14: total = 100, want 119
--- FAIL: TestTax (0.00s)
${many((n) => `=== RUN   handles error ${n}\n--- PASS: handles error ${n} (0.00s)`)}
FAIL
FAIL\tshop/cart\t0.004s
${many((n) => `ok  \tshop/handles error ${n}\t0.002s`)}
FAIL`,
    ['--- FAIL: TestTax', 'total = 100, want 119', 'shop/cart'],
  ],
  'cargo test': [
    `${many((n) => `   ${green('Compiling')} crate${n} v1.0.0`)}
${many((n) => `test handles error ${n} ... ${green('ok')}`)}
test cart::adds_tax ... ${red('FAILED')}
${many((n) => `test handles error ${n}b ... ok`)}

failures:

---- cart::adds_tax stdout ----
thread 'cart::adds_tax' panicked at src/cart.rs:14:9:
assertion \`left == right\` failed
  left: 100
 right: 119

test result: FAILED. 300 passed; 1 failed; 0 ignored

error: test failed, to rerun pass \`--lib\``,
    ['cart::adds_tax', 'src/cart.rs:14:9', 'left: 100', 'right: 119', '1 failed'],
  ],
  tsc: [
    `${many((n) => `[12:00:00] Building project packages/p${n}...`)}
\x1b[96msrc/cart.ts\x1b[0m:\x1b[93m14\x1b[0m:\x1b[93m7\x1b[0m - ${red('error')}\x1b[90m TS2322: \x1b[0mType 'string' is not assignable to type 'number'.

14 const total: number = label
${many((n) => `src/other${n}.ts(3,1): error TS2304: Cannot find name 'x'.`)}
Found 151 errors in 151 files.`,
    ['src/cart.ts:14:7 - error TS2322', 'Found 151 errors'],
  ],
  make: [
    `${many((n) => `cc -Wall -Werror=format -c file${n}.c\r`)}
cart.c:14:9: ${red('error:')} 'tax' undeclared (first use in this function)\r
   14 |   return tax;\r
${many((n) => `cc -Wall -c other${n}.c\r`)}
make: *** [Makefile:8: cart.o] Error 1\r`,
    ["cart.c:14:9: error: 'tax' undeclared", 'return tax', 'make: ***'],
  ],
  'a script with no known words': [
    `${many((n) => `comparing page ${n}`)}\n10%\r60%\rpage 150 is 3 pixels too wide`,
    ['page 150 is 3 pixels too wide'],
  ],
}

test.each(Object.entries(OUTPUTS))('%s', (_, [output, wanted]) => {
  let text = `Exit code 1\n${plainOutput(output)}`
  // The prompt's part, the log's part of that, and the chat's part of the log's.
  for (const length of [3000, 1200, 600]) {
    text = failingLines(text, length)
    expect(text.length).toBeLessThanOrEqual(length)
    expect(text).toMatch(/^Exit code 1\n/)
    for (const line of wanted) expect(text).toContain(line)
    for (const unwanted of ['handles error', '\x1b', '\r', '60%'])
      expect(text).not.toContain(unwanted)
    expect(failingLine(text)).toContain(wanted[0])
  }
})

test('a harmless error early on does not hide what was printed last', () => {
  const output = `Exit code 2\nerror: no cache, going on\n${many((n) => `step ${n}`)}\n2 pages differ`
  expect(failingLines(output, 300)).toContain('2 pages differ')
})

test('no output, and one huge line', () => {
  expect(failingLines('Exit code 1', 600)).toBe('Exit code 1')
  const text = failingLines(`Exit code 1\n${'😀'.repeat(1e6)} went wrong`, 600)
  expect(text).toMatch(/went wrong$/)
  expect(text.isWellFormed()).toBe(true)
})

test('of a check that passed, the end is kept', () => {
  expect(lastLines(`Exit code 0\n${many((n) => `line ${n}`)}`, 32)).toBe(
    'Exit code 0\n…\nline 148\nline 149',
  )
})

test('terminal codes go, and a broken one of any length is no burden', () => {
  const link = '\x1b]8;;https://example.com/a?b=c\x1b\\cart.ts\x1b]8;;\x07'
  expect(plainOutput(`\x1b[?25l\x1b[2K\x1b[38:5:9m${link}\x1b(B\x1b[m:14\x1b7`)).toBe('cart.ts:14')
  for (const broken of [`\x1b[${';#'.repeat(1e6)}`, '\x1b]a'.repeat(1e6), '\x1b[1'.repeat(1e6)])
    expect(plainOutput(`${broken}\n${red('failed')}`)).toMatch(/\nfailed$/)
})

test.each([
  ['✓ adds tax\n✓ handles errors', 'Exit code 1'],
  ['ℹ pass 9\nℹ fail 0\nℹ todo 0\nℹ duration_ms 81', 'Exit code 1'],
  ['Tests: 9 passed, 0 failed', 'Exit code 1'],
  ['Found 0 errors\nTests run: 9, Failures: 0, Errors: 0\ncoverage is 71%', 'coverage is 71%'],
  ['9 passed, 10 failed\ndone', '9 passed, 10 failed'],
])('no line that tells of success is given as the failure: %j', (output, line) => {
  expect(failingLine(`Exit code 1\n${output}`)).toBe(line)
})
