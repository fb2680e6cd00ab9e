// Has a released build write the state folders in test/released that do not exist yet, and what it makes of them.
// Usage: node scripts/freeze-state.mjs CHECKOUT FORMAT [SCENARIO...], where CHECKOUT is the release after `npm ci`.
import fs from 'node:fs'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { BROKER_SCENARIOS } from '../test/released/broker-scenarios.js'
import { SCENARIOS } from '../test/released/scenarios.js'
import { freeze, frozenFile, siteOf, thaw } from '../test/released/site.js'

const [checkout, format, ...chosen] = process.argv.slice(2)
const release = await import(pathToFileURL(path.resolve(checkout, 'dist/src/index.js')))

for (const [name, { files, before, after }] of Object.entries({ ...SCENARIOS, ...BROKER_SCENARIOS })) {
  if (fs.existsSync(frozenFile(name, 'json.gz', format)) || (chosen.length > 0 && !chosen.includes(name)))
    continue
  const site = siteOf(name, files)
  await before(release, site)
  freeze(name, site, format)
  const expected = JSON.stringify(await after(release, thaw(name, format)), undefined, 1)
  fs.writeFileSync(frozenFile(name, 'expected.json', format), `${expected}\n`, { flag: 'wx' })
  site.remove()
  console.log(`Froze ${name}`)
}
