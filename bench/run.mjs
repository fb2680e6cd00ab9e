// Runs the parts in bench/parts: all of them, or those named, as in `npm run bench -- csv`.
// A part exports a default function. It gets a scratch folder, prints its figures, and throws if a check fails.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'

const known = fs.readdirSync(new URL('parts', import.meta.url)).map((file) => path.parse(file).name)
const named = process.argv.slice(2)
const unknown = named.find((name) => !known.includes(name))
if (unknown) {
  console.error(`There is no part "${unknown}". The parts are: ${known.join(', ')}`)
  process.exit(2)
}

console.log(`Node ${process.version}, ${os.availableParallelism()} cores, ${os.cpus()[0]?.model}`)
for (const name of named.length > 0 ? named : known.sort()) {
  console.log(`\n${name}`)
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'streamconnect-bench-'))
  try {
    await (await import(`./parts/${name}.mjs`)).default(folder)
  } catch (error) {
    console.error(`FAILED: ${error.message}`)
    process.exitCode = 1
  } finally {
    fs.rmSync(folder, { recursive: true, force: true })
  }
}
