import path from 'node:path'
import { cachedFolder, runOrExplain } from './cache.mjs'
import { requireProgram } from './service.mjs'

const REQUIREMENTS = path.join(import.meta.dirname, 'python.requirements.txt')

/** A Python with the clients that tests compare ours with. pip fetches them once, into the user's cache folder. */
export function pythonWithClients() {
  const venv = cachedFolder(REQUIREMENTS, (folder) => {
    requireProgram(
      'python3',
      'Get Python 3.11 or later with "apt-get install python3-venv" or "brew install python".',
    )
    runOrExplain('python3', ['-m', 'venv', folder], 'Python could not make a virtual environment')
    const install = ['-m', 'pip', 'install', '--quiet', '--requirement', REQUIREMENTS]
    runOrExplain(path.join(folder, 'bin/python'), install, `pip could not fetch what ${REQUIREMENTS} lists`)
  })
  return path.join(venv, 'bin/python')
}
