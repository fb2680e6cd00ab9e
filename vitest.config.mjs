import os from 'node:os'
import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    // A worker often waits for a child process or the disk.
    maxWorkers: os.availableParallelism() + 1,
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.{js,ts}'],
          exclude: ['test/system/**'],
          setupFiles: ['test/support/seed.js'],
          testTimeout: 60_000,
          // Loading the source again for each file would take a fifth of the time.
          isolate: false,
          restoreMocks: true,
        },
      },
      {
        test: {
          name: 'system',
          include: ['test/system/**/*.test.js'],
          globalSetup: ['test/system/support/services.js'],
          testTimeout: 180_000,
          hookTimeout: 180_000,
        },
      },
    ],
  },
})
