import { SCENARIOS } from './scenarios.js'
import { testFrozenState } from './test-frozen-state.js'

testFrozenState(SCENARIOS)
