import path from 'node:path'
import { cachedFolder, runOrExplain } from './cache.mjs'
import { requireProgram } from './service.mjs'

/** A Python with the packages in this file. pip fetches them once, into the user's cache folder. */
export function pythonWith(requirements) {
  const venv = cachedFolder(requirements, (folder) => {
    requireProgram(
      'python3',
      'Get Python 3.11 or later with "apt-get install python3-venv" or "brew install python".',
    )
    runOrExplain('python3', ['-m', 'venv', folder], 'Python could not make a virtual environment')
    const install = ['-m', 'pip', 'install', '--quiet', '--requirement', requirements]
    runOrExplain(path.join(folder, 'bin/python'), install, `pip could not fetch what ${requirements} lists`)
  })
  return path.join(venv, 'bin/python')
}

/** The clients that tests compare ours with. */
export const pythonWithClients = () => pythonWith(path.join(import.meta.dirname, 'python.requirements.txt'))

/** pymodbus and pysparkplug. */
export const pythonWithDevices = () => pythonWith(path.join(import.meta.dirname, 'devices.requirements.txt'))

/** pyarrow, pandas and DuckDB. */
export const pythonWithParquet = () => pythonWith(path.join(import.meta.dirname, 'parquet.requirements.txt'))
