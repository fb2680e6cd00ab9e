import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { onTestFinished } from 'vitest'

/** A scratch folder holding these files, removed when the test ends. */
export function folderWith(files = {}) {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), 'streamconnect-test-'))
  onTestFinished(() => fs.rmSync(root, { recursive: true, force: true }))
  const folder = {
    root,
    at: (name) => path.join(root, name),
    read: (name) => fs.readFileSync(folder.at(name), 'utf8'),
    write(name, content) {
      fs.mkdirSync(path.dirname(folder.at(name)), { recursive: true })
      fs.writeFileSync(folder.at(name), content)
    },
  }
  for (const [name, content] of Object.entries(files)) folder.write(name, content)
  return folder
}

export const jsonLines = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))
