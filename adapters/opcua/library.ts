// The one import of the client library. It is CommonJS, and `require` spares Node the search for its exports.
import { createRequire } from 'node:module'
import type * as Library from 'node-opcua-client'

const load = createRequire(import.meta.url)
const loadInside = createRequire(load.resolve('node-opcua-client'))

// As it loads, it makes a 4096-bit key to test a padding that we never use. That takes seconds and delays the exit.
loadInside('node-opcua-secure-channel/dist/source/verify_pcks1.js').testRSAPKCS1V15_EncryptDecrypt = () => {}

export const ua: typeof Library = load('node-opcua-client')

// It would log to standard output, where the events go. What matters of it comes as errors too.
for (const setLogger of [ua.setDebugLogger, ua.setWarningLogger, ua.setErrorLogger]) setLogger(() => {})
