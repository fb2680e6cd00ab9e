// The one import of the client library. It is CommonJS, and `require` spares Node the search for its exports.
import { createRequire } from 'node:module'
import type * as Library from 'node-opcua-client'

export const ua: typeof Library = createRequire(import.meta.url)('node-opcua-client')

// It would log to standard output, where the events go. What matters of it comes as errors too.
for (const setLogger of [ua.setDebugLogger, ua.setWarningLogger, ua.setErrorLogger]) setLogger(() => {})
