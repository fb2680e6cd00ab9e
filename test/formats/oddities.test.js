// Made-up inputs with the habits of real loggers, agencies and devices.
import { expect, test } from 'vitest'
import { model, property, TIME } from '../support/models.js'
import { runModel } from '../support/run.js'
import { dateTime, workbook } from './support/workbook.js'

const NUMBER = 'sc:runtimeType xsd:double'
const TEXT = 'sc:runtimeType xsd:string'
const ISO = 'sc:runtimeType xsd:dateTime'
const MILLISECONDS = `${ISO} ; sc:unit unit:MilliSEC`
const CELSIUS = 'sc:unit unit:DEG_C'
const NOON = Date.UTC(2026, 2, 4, 12)

/** `raw` starts with the time `t`. Each expected event is its minutes after noon on 4 March 2026, then its values. */
const CASES = {
  'decimal commas, a sentinel, a time in two columns and unnamed columns': {
    format: 'a sc:Csv ; sc:missingValue -200',
    raw: { t: 'sc:parts ( "Day" "Hour" ) ; sc:timeFormat "dd/MM/yyyy HH.mm.ss"', 'NO(x)': NUMBER },
    input: 'Day;Hour;NO(x);;\n04/03/2026;12.00.00;3,5;;\n04/03/2026;12.01.00;-200,0;;\n;;;;\n',
    events: [
      [0, 3.5],
      [1, null],
    ],
  },
  'aligned columns, two commented headers, names that differ in case, and a sentinel for each column': {
    format: 'a sc:Csv ; sc:delimiter " " ; sc:commentPrefix "#"',
    raw: {
      t: 'sc:parts ( "Y" "MM" "D" "h" "mm" ) ; sc:timeFormat "yyyy MM dd HH mm"',
      DIR: `${NUMBER} ; sc:missingValue 999`,
      H: `${NUMBER} ; sc:missingValue 99`,
    },
    input: '#Y   MM D  h  mm DIR     H\n#yr  mo d  hr mn deg     m\n2026 03 04 12 05  99 99.00\n',
    events: [[5, 99, null]],
  },
  'four header rows, quoted NAN and quoted numbers': {
    raw: { t: `${ISO} ; sc:namePattern "STAMP"`, Wind: NUMBER, Lat: NUMBER },
    input:
      '"LOG","7"\n"STAMP","Wind","Lat"\n"TS","","Deg"\n"","Avg","Smp"\n"2026-03-04 12:00:00","NAN","61.5"\n',
    events: [[0, null, 61.5]],
  },
  'a title, serial numbers in headers, AM and PM, and rows of events': {
    raw: {
      t: 'sc:namePattern "When*" ; sc:timeFormat "MM/dd/yy hh:mm:ss a" ; sc:timeZone "-05:00"',
      v: `${NUMBER} ; sc:namePattern "Water, °C*"`,
    },
    input:
      '\ufeff"Pond"\n"#","When, GMT-05:00","Water, °C (S/N: 1, 2)","Event"\n1,03/04/26 07:00:00 AM,4.125,\n2,03/04/26 07:01:00 AM,,Stopped\n',
    events: [
      [0, 4.125],
      [1, null],
    ],
  },
  'several sheets, serial dates and a blank after a header': {
    format: 'a sc:Xlsx',
    raw: { t: 'sc:namePattern "When (*)" ; sc:timeZone "+01:00"', 'Water (°C)': NUMBER },
    input: workbook({
      About: [['Samples', 1]],
      Data: [
        ['When (CET)', 'Water (°C) '],
        [dateTime(46085.541666666664), 4.100000000000001],
      ],
    }),
    events: [[0, 4.100000000000001]],
  },
  'padded values and a time that looks like a count': {
    raw: { t: 'sc:timeFormat "yyyyMMddHH"', v: NUMBER },
    input: 'site;t;v;end\n    12;2026030412;  -0.5;end\n',
    events: [[0, -0.5]],
  },
  'a clock that steps back': {
    raw: { t: ISO, v: NUMBER },
    input: 't,v\n2026-03-04 12:00:00,1\n2026-03-04 12:05:00,2\n2026-03-04 12:00:00,3\n',
    events: [
      [0, 1],
      [5, 2],
      [0, 3],
    ],
  },
  'row names': {
    raw: { t: ISO, v: NUMBER },
    input: '"t","v"\n"31","2026-03-04 12:00:00",7\n',
    events: [[0, 7]],
  },
  'a preamble with tabs, and a footer of prose': {
    format: 'a sc:Csv ; sc:skipFooter 3',
    raw: { t: 'sc:timeFormat "yyyyMMdd:HHmm"', v: NUMBER },
    input: 'Height (m):\t12\n\n\nt,v\n20260304:1210,0.0\n\nv: Sunshine (W/m2)\n\nOur office, 2026',
    events: [[10, 0]],
  },
  'comments, a row of types, a leading zero and dates alone': {
    format: 'a sc:Csv ; sc:commentPrefix "#" ; sc:skipAfterHeader 1',
    raw: { t: ISO, site: TEXT, v: NUMBER },
    input:
      '# site\tthe number of the site\n#\nsite\tt\tv\tv_code\n8s\t10d\t6n\t2s\n0042\t2026-03-04\t17\tP\n',
    events: [[-720, '0042', 17]],
  },
  'line ends inside a number, and an offset of half an hour': {
    raw: { t: ISO, v: NUMBER },
    input: 't,v,a,b\n2026-03-04T17:30:00+05:30,"8.25\n\n",,\n',
    events: [[0, 8.25]],
  },
  'no header, spaces, decimal commas and byte A0 between thousands': {
    format: 'a sc:Csv ; sc:header false',
    raw: { t: MILLISECONDS, count: 'sc:runtimeType xsd:int', v: NUMBER },
    input: Buffer.from(`${NOON} 2\xa0500 18,75\n`, 'latin1'),
    events: [[0, 2500, 18.75]],
  },
  'nested values, nanoseconds, numbers as text, and list items that lack a key': {
    format: 'a sc:Json',
    raw: {
      t: 'sc:parts ( ( "up" "at" ) )',
      hz: NUMBER,
      via: `sc:items [ sc:schema ( ${property('rssi', NUMBER)} ) ]`,
    },
    input:
      '{"up":{"at":"2026-03-04T12:00:00.000999999Z","timestamp":77},"hz":"868100000","via":[{"rssi":-80},{}]}',
    events: [[0, 868100000, [{ rssi: -80 }, { rssi: null }]]],
  },
  'sensors as keys, with their unit after them': {
    format: 'a sc:Json ; sc:records "Probes" ; sc:keyName "id"',
    raw: { t: `${ISO} ; sc:outer true`, id: TEXT, v: 'sc:unitFrom "Scale"' },
    out: { v: CELSIUS },
    input: JSON.stringify(
      { t: '2026-03-04T12:00:00', Probes: { a: { v: 32 }, b: { v: 212 } }, Scale: 'F' },
      null,
      2,
    ),
    events: [
      [0, 'a', 0],
      [0, 'b', 100],
    ],
  },
  'payloads that are sometimes bare text': {
    format: 'a sc:Json',
    raw: { t: 'sc:parts ( ( "payload" "seen" ) )', payload: `sc:schema ( ${property('mv', NUMBER)} )` },
    sensor: 'sc:where [ sc:from ( "payload" "mv" ) ; sc:required true ]',
    input: '{"payload":"offline"}\n{"payload":{"seen":"2026-03-04T13:00:00+01:00","mv":2900}}\n',
    events: [[0, { mv: 2900 }]],
  },
  'base names, times and units': {
    format: 'a sc:SenML',
    raw: { t: `${ISO} ; sc:unit unit:SEC`, n: TEXT, v: 'sc:unitFrom "u"' },
    out: { v: CELSIUS },
    input: `[{"bn":"pond/","bt":${NOON / 1000},"bu":"Cel","n":"a","u":"K","v":273.15},{"n":"b","t":-60,"v":0.25e1}]`,
    events: [
      [0, 'pond/a', 0],
      [-1, 'pond/b', 2.5],
    ],
  },
  'parallel arrays with nulls, and their units in another object': {
    format: 'a sc:Json ; sc:records "hours" ; sc:columnar true',
    raw: { t: ISO, v: 'sc:unitFrom ( "units" "v" )' },
    out: { v: CELSIUS },
    input: '{"units":{"v":"°F"},"hours":{"t":["2026-03-04T12:00","2026-03-04T13:00"],"v":[50,null]}}',
    events: [
      [0, 10],
      [60, null],
    ],
  },
  'values with unit codes, and keys with @': {
    format: 'a sc:Json',
    raw: { t: ISO, '@id': TEXT, wind: `sc:schema ( ${property('value', 'sc:unitFrom "code"')} )` },
    out: { wind: 'sc:from ( "wind" "value" ) ; sc:unit unit:M-PER-SEC' },
    input: '{"@id":"x","t":"2026-03-04T12:00:00+00:00","wind":{"code":"wmoUnit:km_h-1","value":36}}',
    events: [[0, 'x', 10]],
  },
  'features, newest first, with a value by its index': {
    format: 'a sc:Json ; sc:records "features"',
    raw: { t: MILLISECONDS, place: `sc:items [ ${NUMBER} ]` },
    out: { place: 'sc:from ( "place" 2 )' },
    input: `{"features":[{"t":${NOON + 60_000},"place":[1,2,-0.5]},\n{"t":${NOON},"place":[1,2,null]}],"box":[0]}`,
    events: [
      [1, -0.5],
      [0, null],
    ],
  },
  'a column of units': {
    raw: { t: MILLISECONDS, v: 'sc:unitFrom "unit"' },
    out: { v: CELSIUS },
    input: `t,v,unit\n${NOON},212,degF\n${NOON},5,C\n`,
    events: [
      [0, 100],
      [0, 5],
    ],
  },
}

test.each(Object.entries(CASES))('%s', async (_, { format, raw, out = {}, sensor, input, events }) => {
  const names = Object.keys(raw)
  const schema =
    TIME +
    names
      .slice(1)
      .map((name) => property(name, out[name]))
      .join('')
  const turtle = model({
    format,
    sensor,
    schema,
    raw: names.map((name) => property(name, raw[name])).join(''),
  })
  const result = await runModel(turtle, input)
  expect(result.letters).toEqual([])
  expect(result.events.map(Object.values)).toEqual(
    events.map(([minutes, ...values]) => [NOON + minutes * 60_000, ...values]),
  )
})
