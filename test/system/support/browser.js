import fs from 'node:fs'
import path from 'node:path'
import { chromium } from 'playwright-core'
import { afterAll, expect, onTestFinished } from 'vitest'

function findChromium() {
  const names = ['chromium', 'chromium-browser', 'google-chrome']
  const onPath = process.env.PATH.split(path.delimiter).flatMap((folder) =>
    names.map((name) => path.join(folder, name)),
  )
  const found = process.env.CHROMIUM ?? onPath.find((file) => fs.existsSync(file))
  if (!found)
    throw new Error(
      'Chromium is not installed. Get it with "apt-get install chromium", or name it in CHROMIUM.',
    )
  return found
}

/** One for all the tests of a file. Each page has storage of its own. */
let launched
afterAll(async () => (await launched)?.close())

/** A page in a real browser. The test fails if the page throws, or asks any other host for anything. */
export async function openPage(link, options = {}) {
  launched ??= chromium.launch({ executablePath: findChromium(), args: ['--disable-quic'] })
  const page = await (await launched).newPage({ viewport: { width: 1440, height: 900 }, ...options })
  const faults = []
  page.on('pageerror', (error) => faults.push(error.stack))
  page.on(
    'request',
    (request) => new URL(request.url()).origin !== new URL(link).origin && faults.push(request.url()),
  )
  onTestFinished(async ({ task }) => {
    if (task.result?.state === 'fail')
      await snap(page, `failed-${task.name.replace(/\W+/g, '-').slice(0, 30)}`)
    await page.context().close()
    expect(faults).toEqual([])
  })
  await page.goto(link)
  return page
}

/** With SCREENSHOTS set to a folder, saves how the page looks. */
export async function snap(page, name) {
  if (process.env.SCREENSHOTS)
    await page.screenshot({ path: path.join(process.env.SCREENSHOTS, `${name}.png`) })
}
