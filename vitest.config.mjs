import os from 'node:os'
import { defineConfig } from 'vitest/config'

/** These replace an export of a module, which only Vitest's loader allows. */
const SPYING = ['test/windows/absorber.test.js']

/** The default of one second is too short for a busy machine. */
const expect = { poll: { timeout: 30_000, interval: 25 } }

const unit = {
  expect,
  setupFiles: ['test/support/seed.js'],
  testTimeout: 60_000,
  // Loading the source again for each file would take a fifth of the time.
  isolate: false,
  restoreMocks: true,
  // Each child process would start by reading them.
  env: { NODE_EXTRA_CA_CERTS: '' },
  // Tests run much code for a short while, and Node 20 would optimise it all. Later ones lack that flag.
  execArgv: [
    '--min-semi-space-size=32',
    ...(process.versions.node.startsWith('20.') ? ['--interrupt-budget=1000000'] : []),
  ],
}

export default defineConfig({
  test: {
    // A worker often waits for a child process or the disk.
    maxWorkers: os.availableParallelism() + 1,
    projects: [
      {
        test: {
          ...unit,
          name: 'unit',
          include: ['test/**/*.test.js'],
          exclude: ['test/system/**', ...SPYING],
          // Node loads the source itself. Under Vitest's loader, each use of an import is a call.
          server: { deps: { external: [/\.ts$/] } },
          setupFiles: [...unit.setupFiles, 'test/support/typescript.js'],
        },
      },
      { test: { ...unit, name: 'spying', include: SPYING } },
      {
        test: {
          name: 'system',
          expect,
          include: ['test/system/**/*.test.js'],
          globalSetup: ['test/system/support/services.js'],
          testTimeout: 180_000,
          hookTimeout: 180_000,
        },
      },
    ],
  },
})
