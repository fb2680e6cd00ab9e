// Has a released build write the state folders in test/released that do not exist yet, and what it makes of them.
// Usage: node scripts/freeze-state.mjs CHECKOUT, where CHECKOUT is the release after `npm ci`.
import fs from 'node:fs'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { BROKER_SCENARIOS } from '../test/released/broker-scenarios.js'
import { SCENARIOS } from '../test/released/scenarios.js'
import { freeze, frozenFile, siteOf, thaw } from '../test/released/site.js'

const release = await import(pathToFileURL(path.resolve(process.argv[2], 'dist/src/index.js')))

for (const [name, { files, before, after }] of Object.entries({ ...SCENARIOS, ...BROKER_SCENARIOS })) {
  if (fs.existsSync(frozenFile(name, 'json.gz'))) continue
  const site = siteOf(name, files)
  await before(release, site)
  freeze(name, site)
  const expected = JSON.stringify(await after(release, thaw(name)), undefined, 1)
  fs.writeFileSync(frozenFile(name, 'expected.json'), `${expected}\n`, { flag: 'wx' })
  site.remove()
  console.log(`Froze ${name}`)
}
