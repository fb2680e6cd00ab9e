import { expect, test } from 'vitest'
import { ROOT } from '../support/cli.js'
import { folderWith } from '../support/folder.js'
import { surfaceOf } from './surface.js'
import released from './surface.json'

test('every released export, flag, route and term is still there', async () => {
  const surface = await surfaceOf(ROOT, folderWith().root)
  for (const [part, names] of Object.entries(released)) {
    expect(
      names.filter((name) => !surface[part].includes(name)),
      part,
    ).toEqual([])
  }
})
