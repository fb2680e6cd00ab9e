import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { readTermFile, writeParsedCopy } from '../../src/model/term-file.ts'
import { folderWith } from '../support/folder.js'
import { PREFIXES } from '../support/models.js'

test('a parsed copy says what its file says, with blank nodes that no parser will name again', () => {
  const turtle = `${PREFIXES}:a rdfs:label "_:Süd"@de ;\n  :shape [ :in ( 1 :b ) ] .`
  const url = pathToFileURL(folderWith({ 'terms.ttl': turtle }).at('terms.ttl'))
  const parsed = readTermFile(url)
  writeParsedCopy(url)
  const copy = readTermFile(url)
  const unlabelled = ({ prefixes, statements }) =>
    JSON.stringify([prefixes, statements.map(({ textRuns, ...rest }) => rest)]).replace(/_:[\w-]*\d/g, '_:')
  expect(unlabelled(copy)).toBe(unlabelled(parsed))
  const blanks = copy.statements.map(({ subject }) => subject).filter((subject) => subject.startsWith('_:'))
  expect(new Set(blanks).size).toBe(3)
  expect(blanks.filter((label) => !label.startsWith('_:terms-'))).toEqual([])
})
