// Lets a Node that does not strip types import the source.
import { findSourceMap, register } from 'node:module'

function placeInSource(place, url, line, column) {
  const { lineNumber, columnNumber } = findSourceMap(url)?.findOrigin(Number(line), Number(column)) ?? {}
  return lineNumber ? `${url}:${lineNumber}:${columnNumber}` : place
}

// Vitest runs this again for each test file.
if (!process.features.typescript && !process.sourceMapsEnabled) {
  process.setSourceMapsEnabled(true)
  register('./typescript-hooks.js', import.meta.url)
  // Vitest's stack traces know only the source maps of what it has loaded itself.
  const { prepareStackTrace } = Error
  Error.prepareStackTrace = (...given) =>
    prepareStackTrace(...given).replace(/(file:\S+\.ts):(\d+):(\d+)/g, placeInSource)
}
