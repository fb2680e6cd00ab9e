// Preloaded into a measured process. It writes what the process used to descriptor 3.
const fs = require('node:fs')

process.on('exit', () => fs.writeSync(3, JSON.stringify(process.resourceUsage())))
