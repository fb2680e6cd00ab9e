// Builds `dist/`: the unit table, the types, the bundled source, the editor, and the Turtle that is read at run time.
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import { writeUnitTables } from './units/table.mjs'

process.chdir(path.join(import.meta.dirname, '..'))
writeUnitTables('src/units')

fs.rmSync('dist', { recursive: true, force: true })
const typescript = path.dirname(createRequire(import.meta.url).resolve('typescript/package.json'))
const { status } = spawnSync(process.execPath, [path.join(typescript, 'bin/tsc')], { stdio: 'inherit' })
await import('./bundle.mjs')

const { build } = await import('vite')
await build({
  root: 'editor',
  logLevel: 'warn',
  build: { outDir: '../dist/editor', emptyOutDir: true, chunkSizeWarningLimit: 1000 },
})
fs.chmodSync('dist/src/cli/main.js', 0o755)
process.exit(status ?? 1)
