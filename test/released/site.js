// A folder in which one version of the product stops and another goes on.
import fs from 'node:fs'
import path from 'node:path'
import { setTimeout } from 'node:timers/promises'
import zlib from 'node:zlib'

/** Positions and sinks are stored by their absolute paths, so a frozen folder opens only where it was written. */
const HOME = '/tmp/streamconnect-format-1'

export const frozenFile = (name, ending, format = 1) =>
  new URL(`format-${format}/${name}.${ending}`, import.meta.url)

/** Empties the scenario's folder, and fills it with these files. */
export function siteOf(name, files) {
  const root = path.join(HOME, name)
  const at = (file) => path.join(root, file)
  const site = {
    root,
    at,
    read: (file) => fs.readFileSync(at(file), 'utf8'),
    append: (file, text) => fs.appendFileSync(at(file), text),
    remove: (file = '') => fs.rmSync(at(file), { recursive: true, force: true }),
    list: (folder = '') =>
      fs
        .readdirSync(at(folder), { recursive: true })
        .filter((file) => fs.statSync(at(path.join(folder, file))).isFile())
        .sort(),
    write(file, content) {
      fs.mkdirSync(path.dirname(at(file)), { recursive: true })
      fs.writeFileSync(at(file), content)
    },
  }
  site.remove()
  for (const [file, content] of Object.entries(files)) site.write(file, content)
  return site
}

export function freeze(name, site, format) {
  const files = site.list().map((file) => [file, fs.readFileSync(site.at(file), 'base64')])
  const packed = zlib.gzipSync(JSON.stringify(Object.fromEntries(files)), { level: 9 })
  fs.writeFileSync(frozenFile(name, 'json.gz', format), packed, { flag: 'wx' })
}

export function thaw(name, format) {
  const files = Object.entries(
    JSON.parse(zlib.gunzipSync(fs.readFileSync(frozenFile(name, 'json.gz', format)))),
  )
  return siteOf(name, Object.fromEntries(files.map(([file, text]) => [file, Buffer.from(text, 'base64')])))
}

/** What the file sinks hold. Avro's sync marker is random, and so it is left out. */
export function outputsOf(site) {
  const contentOf = (file) => {
    if (!file.endsWith('.avro')) return site.read(`out/${file}`).split('\n')
    const bytes = fs.readFileSync(site.at(`out/${file}`), 'latin1')
    return bytes.split(bytes.slice(-16)).map((block) => Buffer.from(block, 'latin1').toString('base64'))
  }
  return Object.fromEntries(site.list('out').map((file) => [file, contentOf(file)]))
}

export async function until(isTrue) {
  while (!(await isTrue())) await setTimeout(10)
}

/** As long as a stopping run may take to drain. */
const LONG = 10_000

/** It stands still, so that no window closes by the clock. Short waits are hurried. */
export const clockAt = (time) => ({
  now: () => time,
  sleep: (milliseconds, signal) =>
    setTimeout(milliseconds < LONG ? Math.min(milliseconds, 50) : milliseconds, undefined, { signal }).catch(
      () => {},
    ),
})

/** Runs the site's model to its end, or until `isDone(reports)`, and gives the report of each sensor. */
export async function runAt(product, site, { isDone, environment = {}, plugins, drain, ...options } = {}) {
  const loaded = await product.load(site.at('model.ttl'), { environment, plugins })
  const handle = product.run(loaded, { state: site.at('state'), ...options })
  if (isDone) {
    await Promise.race([handle.finished, until(() => isDone(handle.report().sensors))])
    handle.stopWithin(drain)
  }
  const { sensors } = await handle.finished
  const counts = ({ read, rejected, filtered, late, duplicate }) => ({
    read,
    rejected,
    filtered,
    late,
    duplicate,
  })
  return Object.fromEntries(Object.entries(sensors).map(([name, report]) => [name, counts(report)]))
}
