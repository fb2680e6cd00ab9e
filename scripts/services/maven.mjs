import fs from 'node:fs'
import path from 'node:path'
import { cachedFolder, runOrExplain } from './cache.mjs'
import { requireProgram } from './service.mjs'

function madeOnce(pom, argsFor) {
  requireProgram(
    'java',
    'Get Java 17 or later with "apt-get install default-jre-headless" or "brew install openjdk".',
  )
  return cachedFolder(pom, (folder) => {
    requireProgram('mvn', 'Get Maven with "apt-get install maven" or "brew install maven".')
    runOrExplain('mvn', ['-q', '-B', ...argsFor(folder)], `Maven could not make what ${pom} lists`)
  })
}

/** The class path of a POM's dependencies. Maven fetches them once, into the user's cache folder. */
export function classPathOf(pom) {
  const jars = madeOnce(pom, (folder) => [
    '-f',
    pom,
    'dependency:copy-dependencies',
    `-DoutputDirectory=${folder}`,
  ])
  return path.join(jars, '*')
}

/** The folder of what a POM packages. Maven builds it once, in the user's cache folder. */
export function packageOf(pom) {
  const project = madeOnce(pom, (folder) => {
    fs.copyFileSync(pom, path.join(folder, 'pom.xml'))
    return ['-f', folder, 'package']
  })
  return path.join(project, 'target')
}
