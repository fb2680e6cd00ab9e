// Fills the cache with all that the system tests would fetch when they first need it. It needs no npm package.
import path from 'node:path'
import { classPathOf, packageOf } from './maven.mjs'
import { pythonWithAsyncua } from './opcua.mjs'
import { pythonWithClients, pythonWithDevices, pythonWithParquet } from './python.mjs'

const pomOf = (name) => path.join(import.meta.dirname, `${name}.pom.xml`)

try {
  classPathOf(pomOf('kafka'))
  classPathOf(pomOf('flink'))
  packageOf(pomOf('apicurio'))
  pythonWithClients()
  pythonWithDevices()
  pythonWithParquet()
  pythonWithAsyncua()
} catch (error) {
  console.error(error.message)
  process.exit(1)
}
