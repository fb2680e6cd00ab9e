import { BROKER_SCENARIOS } from '../released/broker-scenarios.js'
import { testFrozenState } from '../released/test-frozen-state.js'

testFrozenState(BROKER_SCENARIOS)
