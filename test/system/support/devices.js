// For the tests of protocols that must come back by themselves.
import { expect } from 'vitest'
import { startCli } from '../../support/cli.js'
import { folderWith } from '../../support/folder.js'

/** Runs a model from the command line. Any line of its output that is no event fails the test. */
export function running(model, { args = [], folder = folderWith({ 'model.ttl': model }), env } = {}) {
  const run = startCli(['run', 'model.ttl', ...args], { cwd: folder.root, env })
  const events = () =>
    run.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line))
  return Object.assign(run, {
    events,
    says: (text) => expect.poll(() => run.stderr).toContain(text),
    ends: (event) => expect.poll(() => events().at(-1) ?? run.stderr).toMatchObject(event),
    async stop() {
      run.child.kill('SIGTERM')
      expect((await run.exited).status).toBe(0)
    },
  })
}
