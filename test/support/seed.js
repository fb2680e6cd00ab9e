import fc from 'fast-check'

// The same cases each time. SEED=n tries others.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 20_170_619) })
