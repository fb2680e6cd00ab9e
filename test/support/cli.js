// Runs the built command line, as a user would.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import path from 'node:path'
import { onTestFinished } from 'vitest'

export const ROOT = path.join(import.meta.dirname, '../..')
export const CLI = path.join(ROOT, 'dist/src/cli/main.js')

/** `stdout` and `stderr` grow while it runs; `exited` resolves to the same object with its `status`. */
export function startCli(args, { cwd = ROOT, env, input } = {}) {
  // An unusual zone and locale, since neither may influence a result.
  const child = spawn(process.execPath, [CLI, ...args], {
    cwd,
    env: { ...process.env, TZ: 'Asia/Kathmandu', LC_ALL: 'tr_TR.UTF-8', ...env },
  })
  const result = { child, stdout: '', stderr: '' }
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      result[name] += text
    })
  }
  if (input !== undefined) child.stdin.end(input)
  result.exited = once(child, 'close').then(([status]) => Object.assign(result, { status }))
  onTestFinished(() => child.kill('SIGKILL'))
  return result
}

export const cli = (args, options) => startCli(args, options).exited
