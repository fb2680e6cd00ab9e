import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { readTermFiles, writeParsedCopy } from '../../src/model/term-file.ts'
import { folderWith } from '../support/folder.js'
import { PREFIXES } from '../support/models.js'

test('a parsed copy says what its files say, with blank nodes that no parser will name again', () => {
  const turtle = `${PREFIXES}:a rdfs:label "_:Süd"@de ;\n  :shape [ :in ( 1 :b ) ] .`
  const folder = folderWith({ 'a.ttl': turtle, 'b.ttl': turtle, 'plugin.ttl': turtle })
  const [copy, ...urls] = ['copy.json', 'a.ttl', 'b.ttl', 'plugin.ttl'].map((name) =>
    pathToFileURL(folder.at(name)),
  )
  const parsed = readTermFiles(urls, copy)
  writeParsedCopy(urls.slice(0, 2), copy)
  const read = readTermFiles(urls, copy)
  const unlabelled = ({ prefixes, statements }) =>
    JSON.stringify([prefixes, statements.map(({ textRuns, ...rest }) => rest)]).replace(/_:[\w-]*\d/g, '_:')
  expect(read.map(unlabelled)).toEqual(parsed.map(unlabelled))
  const subjects = read.flatMap(({ statements }) => statements.map(({ subject }) => subject))
  const blanks = [...new Set(subjects.filter((subject) => subject.startsWith('_:')))]
  expect(blanks.map((label) => label.startsWith('_:terms-'))).toEqual([
    ...Array(6).fill(true),
    ...Array(3).fill(false),
  ])
})
