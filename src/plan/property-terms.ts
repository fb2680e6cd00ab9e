// What sort of term each of a sensor property's is. The editor reads this too, so it imports nothing.

/** They give one value, which is not taken from the source. */
export const VALUE_TERMS = ['value', 'lookup', 'previous', 'compute']

/** With one of them, the value depends on earlier events. */
export const STATEFUL_PROPERTY_TERMS = ['previous', 'delta'] as const
