// Runs check-signals.py under a Python that has pandas.
import { execFileSync } from 'node:child_process'
import path from 'node:path'
import { pythonWithClients } from './services/python.mjs'

const script = path.join(import.meta.dirname, 'check-signals.py')
execFileSync(pythonWithClients(), [script, ...process.argv.slice(2)], { stdio: 'inherit' })
