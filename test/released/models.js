// The models that the frozen state folders were written with. Each folder holds its own copy.
import { KEY, PREFIXES, property, RAW_KEY, RAW_TIME, RAW_VALUE, TIME } from '../support/models.js'

const RAW_COUNT = property('n', 'sc:runtimeType xsd:long')
const RAW_TAG = property('tag', 'sc:runtimeType xsd:string')
const VALUE = property('v')
const EVERY_AGGREGATE = 'sc:Mean, sc:Min, sc:Max, sc:Sum, sc:Count, sc:First, sc:Last, sc:StdDev'
const AGGREGATED = property('v', `sc:aggregate ${EVERY_AGGREGATE}`)
const OWN_TIME = property('timestamp', 'sc:functionality sc:Timestamp')
const PAIR = property('a', 'sc:from ( "left" "v" )') + property('b', 'sc:from ( "right" "v" )')

export const rawModel = (kind, protocol, format = 'a sc:Csv') =>
  `:raw a sc:${kind} ; sc:protocol [ ${protocol} ] ; sc:format [ ${format} ] ;
  sc:schema ( ${RAW_TIME}${RAW_KEY}${RAW_VALUE}${RAW_COUNT}${RAW_TAG}) .\n`

export function sensor(name, terms, schema = VALUE, source = ':raw', sink = fileSink(`${name}.jsonl`)) {
  const head = (source === ':raw' ? TIME : OWN_TIME) + KEY
  return `:${name} a sc:VirtualSensor ; sc:source ${source} ; ${terms && `${terms} ;`} sc:sink ${sink} ;
  sc:schema ( ${head}${schema}) .\n`
}

export const fileSink = (name, format = '') => `[ a sc:File ; sc:path "out/${name}" ; ${format} ]`

export const modelOf = (...parts) => PREFIXES + parts.flat().join('')

const WINDOWS = {
  tumbling: 'a sc:Tumbling ; sc:size "PT10S"',
  sliding: 'a sc:Sliding ; sc:size "PT10S" ; sc:advance "PT5S"',
  day: 'a sc:Tumbling ; sc:size "P1D" ; sc:timeZone "Europe/Berlin"',
  session: 'a sc:Session ; sc:gap "PT4S"',
  counting: 'a sc:Counting ; sc:size 4 ; sc:advance 3',
  change: 'a sc:OnChange ; sc:on "tag"',
}

const windows = Object.entries(WINDOWS).flatMap(([name, terms]) => {
  const tag = name === 'change' ? property('tag') : ''
  return [
    sensor(`${name}Tags`, `sc:window [ ${terms} ]`, VALUE + tag),
    sensor(`${name}Sums`, `sc:window [ ${terms} ]`, AGGREGATED + tag),
  ]
})

/** Those that a stream and a data set both can have. */
export const STEPS = [
  ...windows,
  sensor(
    'weighted',
    `sc:window [ ${WINDOWS.session} ]`,
    property('v', 'sc:unit unit:DEG ; sc:aggregate sc:CircularMean, sc:TimeWeightedMean') +
      property('n', 'sc:aggregate sc:Sum, sc:Last'),
  ),
  sensor(
    'flagged',
    `sc:window [ ${WINDOWS.tumbling} ] ; sc:onInvalid sc:Flag`,
    property('v', 'sc:maxValue 12 ; sc:aggregate sc:Max') + property('site', 'sc:value "north"'),
  ),
  sensor('dedupe', 'sc:dedupe [ sc:within "PT1M" ]'),
  sensor('dedupeOn', 'sc:dedupe [ sc:within "PT1M" ; sc:on ( "id" "tag" ) ]', VALUE + property('tag')),
  sensor('delay', 'sc:delay "PT5S"', VALUE + property('n')),
  sensor('order', 'sc:order sc:Chronological ; sc:tolerance "PT5S"'),
  sensor(
    'pivot',
    'sc:pivot [ sc:nameFrom "tag" ; sc:valueFrom "v" ] ; sc:tolerance "PT3S"',
    property('x') + property('y') + property('both', 'sc:compute "x + y"'),
  ),
  sensor('delta', '', property('n', 'sc:delta [ ]') + property('v', 'sc:delta [ sc:rollover 100 ]')),
  sensor(
    'energy',
    `sc:window [ ${WINDOWS.tumbling} ]`,
    property('v', 'sc:hidden true') +
      property('used', 'sc:compute "v * 10" ; sc:delta [ ] ; sc:aggregate sc:Sum'),
  ),
  sensor('previous', '', VALUE + property('before', 'sc:previous "v"')),
  sensor('reduce', 'sc:reduce [ sc:maxSilence "PT8S" ]', property('v', 'sc:deadband 5')),
  sensor('silence', 'sc:silence [ sc:after "PT6S" ]', ''),
  sensor('agent', 'sc:agent [ a :Peak ; :hold "PT4S" ]', VALUE + property('peak')),
  sensor('limited', '', property('v', 'sc:maxValue 12')),
  sensor('left', 'sc:where [ sc:from "tag" ; sc:oneOf ( "x" ) ]'),
  sensor('right', 'sc:where [ sc:from "tag" ; sc:oneOf ( "y" ) ]'),
  sensor('latest', 'sc:combine [ a sc:Latest ; sc:timeout "PT20S" ]', PAIR, ':left, :right'),
  sensor('join', 'sc:combine [ a sc:Join ; sc:within "PT4S" ]', PAIR, ':left, :right'),
  sensor('union', `sc:window [ ${WINDOWS.tumbling} ]`, AGGREGATED, ':left, :right'),
  sensor(
    'perKey',
    `sc:window [ ${WINDOWS.tumbling} ] ; sc:watermark sc:PerKey ; sc:tolerance "PT1S"`,
    AGGREGATED,
  ),
  sensor(
    'revised',
    `sc:window [ ${WINDOWS.tumbling} ] ; sc:tolerance "PT0S" ; sc:onLate sc:Update ; sc:allowedLateness "PT20S"`,
    AGGREGATED,
  ),
  sensor('sizes', 'sc:where [ sc:from "v" ; sc:oneOf ( 3 ) ]', property('size', 'sc:from "v"')),
  sensor('resized', 'sc:window [ a sc:Counting ; sc:size 2 ; sc:sizeFrom :sizes ]', AGGREGATED),
]

export const PEAK_TERMS = `${PREFIXES}@prefix sh: <http://www.w3.org/ns/shacl#> .
:Peak a rdfs:Class, sh:NodeShape ; rdfs:subClassOf sc:Agent ;
  sh:property [ sh:path :hold ; sh:node sc:DurationValue ; sh:minCount 1 ; sh:maxCount 1 ] .\n`

/** A plugin's agent with state and a timer: the highest value, until it has stood for `hold`. */
export const peak = {
  provides: () => [{ name: 'peak', type: 'double' }],
  onEvent(event, context) {
    if (!(context.state?.value >= event.v)) {
      context.state = { value: event.v }
      context.wakeAt(event.timestamp + context.settings.hold)
    }
    return { ...event, peak: context.state.value }
  },
  onTimer(context) {
    context.state = undefined
  },
}
