// Models and input on which Flink's own ways differ from ours.
import { KEY, property, RAW_KEY, RAW_TIME, RAW_VALUE, TIME } from '../../support/models.js'

const START = Date.UTC(2026, 0, 1)
const ALL = 'sc:Mean, sc:Min, sc:Max, sc:Sum, sc:Count, sc:First, sc:Last'

/**
 * Readings on a grid of half seconds, so that many tie, fall on a window's edge or are one gap apart.
 * Some are 1 ms off it, some come late, and some that are dropped are stamped far ahead.
 */
export function disordered(count, start = START) {
  let seed = 7
  const below = (limit) => {
    seed = (seed * 48_271) % 2_147_483_647
    return seed % limit
  }
  let now = start
  return Array.from({ length: count }, () => {
    now += 500 * below(3)
    const t = now - (below(4) === 0 ? 500 * below(30) : 0) + [0, 0, 0, 1, -1][below(5)]
    const reading = { t, id: ['a', 'b', 'ü"c'][below(3)], v: below(20_000) / 100, n: below(1000) - 500 }
    const odd = [
      { v: null },
      { v: -9999, n: null },
      { v: 900, t: t + 60_000 },
      { v: '21.5abc', t: t + 60_000 },
      { n: 2.5, t: t + 60_000 },
      { id: null, t: t + 60_000 },
    ]
    return { ...reading, ...odd[below(40)] }
  })
}

export const asJson = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('')

const cell = (value) => (/"/.test(value) ? `"${value.replaceAll('"', '""')}"` : (value ?? ''))
export const asCsv = (records) =>
  `N,id,unused,t,v\n${records.map(({ t, id, v, n }) => `${n ?? ''},${cell(id)},x,${t},${v ?? ''}\n`).join('')}`

/** Planning takes Flink seconds for each aggregate, so each case names those that it is about. */
export const windowed = (sensor, { v = ALL, n = 'sc:Sum' } = {}) => ({
  format: 'a sc:Json',
  raw:
    RAW_TIME +
    RAW_KEY +
    property('v', 'sc:unit unit:DEG_F ; sc:missingValue -9999') +
    property('n', 'sc:runtimeType xsd:long'),
  schema:
    TIME +
    KEY +
    property('site', 'sc:value "north"') +
    property('v', `sc:unit unit:DEG_C ; sc:maxValue 90 ; sc:aggregate ${v}`) +
    property('n', `sc:aggregate ${n}`),
  sensor,
})

export const WINDOWS = {
  tumbling: 'sc:window [ a sc:Tumbling ; sc:size "PT5S" ; sc:anchor "2020-01-01T00:00:01.5Z" ]',
  sliding: 'sc:window [ a sc:Sliding ; sc:size "PT6S" ; sc:advance "PT2S" ]',
  uneven:
    'sc:window [ a sc:Sliding ; sc:size "PT5S" ; sc:advance "PT2S" ; sc:anchor "2020-01-01T00:00:00.5Z" ]',
  session: 'sc:window [ a sc:Session ; sc:gap "PT2S" ]',
}

const ODD_NAME = 'it\'s `a` "b" \\ */ --;'

const TIMES = [
  ...['2026-03-01T06:00:00Z', '2026-03-01 06:00:00.123456+05:30', '2026-03-01T06:00-0330', '2026/3/1 6:00'],
  ...['1969-12-31T23:59:59.999Z', '2026-03-01', '2026-03-01T24:00:00', '2100-01-01t00:00:00,5-01'],
  ...[
    '2026-02-30T00:00:00Z',
    '2026-03-01T25:00:00Z',
    '2026-03-01T06:61:00Z',
    '2026-03-01T24:00:05',
    'soon',
    null,
  ],
]
const NUMBERS = [
  ...[
    212,
    32,
    0,
    -40,
    98.6,
    '451',
    ' 70.5 ',
    32.63,
    662.08,
    662.1,
    1e-12,
    3e17,
    -1e300,
    0.35,
    -0.35,
    1.7e308,
  ],
  ...[
    null,
    undefined,
    'NaN',
    'n/a',
    '',
    -9999,
    '-9999.0',
    'MM',
    '21.5abc',
    '1d',
    '0x10',
    'Infinity',
    true,
    {},
    [1],
  ],
]
const WHOLES = [7, '7', 7.5, '1e3', -25, 2 ** 31, '9007199254740993', '9223372036854775808', null]
const SOUND = {
  t: TIMES[0],
  id: 'a',
  kind: 'data',
  f: 50,
  p: 1,
  n: 1,
  on: true,
  s: 1,
  in: { deep: { x: 1 } },
}
const varied = (name, values) => values.map((value) => ({ ...SOUND, [name]: value }))

export const STATELESS_JSON = {
  input: `${asJson([
    ...varied('t', TIMES),
    ...varied('f', NUMBERS),
    ...varied('p', NUMBERS),
    ...varied('n', WHOLES),
    ...varied('s', [1767225600.1239, '1767225600', -0.0005, 1e15, '1.76723E+09', 'x']),
    ...varied('on', [false, 'Yes', 0, 't', 2, null]),
    ...varied('id', [7, 7.5, '7.0', '{}', '', 'é\n"\\😀', null]),
    ...varied('kind', ['status', "o'k\n", 'data ', null]),
    ...varied('in', [null, 5, [], { deep: 'x' }, { deep: { x: '2.5' } }, { deep: { x: {} } }, {}]),
    ...varied(ODD_NAME, ['text']),
  ])}{"t":"2026-03-01","id":"cut","kind":"data","f":1x}\nnot JSON\n\n5\n`,
  format: 'a sc:Json ; sc:missingValue "MM"',
  raw:
    property('t', 'sc:runtimeType xsd:dateTime') +
    RAW_KEY +
    property('kind') +
    property('f', 'sc:unit unit:DEG_F ; sc:missingValue -9999') +
    property(
      'p',
      'sc:unit unit:PSI ; sc:scale -0.1 ; sc:offset 3 ; sc:minValue -1e20 ; sc:onInvalid sc:SetNull',
    ) +
    property('n', 'sc:runtimeType xsd:long') +
    property('on', 'sc:runtimeType xsd:boolean') +
    property('s', 'sc:runtimeType xsd:dateTime ; sc:unit unit:SEC') +
    property(
      'in',
      `sc:schema ( ${property('deep', `sc:schema ( ${property('x', 'sc:runtimeType xsd:double')} )`)} )`,
    ) +
    property(ODD_NAME, 'sc:runtimeType xsd:string'),
  schema:
    TIME +
    KEY +
    property('celsius', 'sc:from "f" ; sc:unit unit:DEG_C ; sc:resolution 0.1 ; sc:maxValue 350') +
    property('kelvin', 'sc:from "f" ; sc:unit unit:K ; sc:noneOf ( 273.15 ) ; sc:onInvalid sc:SetNull') +
    property('tenths', 'sc:from "f" ; sc:resolution 0.1') +
    property(
      'nested',
      `sc:schema ( ${property('p', 'sc:unit unit:BAR') + property('x') + property('on')} )`,
    ) +
    property(
      'pair',
      'sc:elements ( [ sc:from "n" ; sc:resolution 10 ] [ sc:from "n" ; sc:runtimeType xsd:string ] )',
    ) +
    property('whole', 'sc:from ( "in" "deep" "x" ) ; sc:resolution 1 ; sc:runtimeType xsd:int') +
    property('s', 'sc:runtimeType xsd:dateTime') +
    property('base', 'sc:value 20.1 ; sc:unit unit:DEG_C ; sc:hidden true') +
    property('rise', 'sc:compute "celsius - base" ; sc:unit unit:DEG_F ; sc:difference true') +
    property('ratio', 'sc:compute "max(sqrt(x), 0.1) / (whole - 3) * 0.3"') +
    property('state', 'sc:from "n" ; sc:map ( ( 1 "on" ) ( 7 "it\'s off" ) ) ; sc:default "?"') +
    property(ODD_NAME) +
    property('constant', `sc:value ${JSON.stringify(`${ODD_NAME}\n;\n`)}`),
  sensor: 'sc:where [ sc:from "kind" ; sc:oneOf ( "data" "o\'k\\n" ) ]',
}

export const STATELESS_CSV = {
  input: [
    '\ufeffDate;Time;V;id;note',
    ...[
      '01.03.2026;06:00;1.234,5;a;x',
      '1.3.2026;6:05;-0,25; b ;',
      '01.03.2026;06:10;;"c;""d""";" one, line "',
    ],
    ...['01.03.2026;06:15;1;short', '01.03.2026;06:20;1;long;x;y', '01.03.2026;06:21;1;longer;x;y;z;w', ''],
    ...[
      '01.03.2026;06:25;2;surplus;x;',
      'Date;Time;V;id;note',
      '30.02.2026;06:00;1;a;x',
      '01.03.2026;06:30;1.5;a;x',
    ],
    ...[
      '01.03.2026;06:35;NA;NA;x',
      '01.03.2026;06:40;3;;x',
      '01.03.2026;06:45;4;5" pipe;x',
      '01.03.2026;06:50;5;"";x',
    ],
    '01.03.2026;06:55; 6 ;\te\t;x',
  ].join('\r\n'),
  format: 'a sc:Csv ; sc:decimalChar ","',
  raw:
    property('t', 'sc:parts ( "Date" "Time" ) ; sc:timeFormat "dd.MM.yyyy HH:mm" ; sc:timeZone "+02:00"') +
    RAW_KEY +
    RAW_VALUE,
}

/** Messages, each with a word of why Flink would misread it. The text is at `a.id`, or in the second cell. */
export const JSON_MESSAGES = [
  ['{"a":{"id":"7.0"},"v":7.0}'],
  ['{"id":7.0,"a":{"id":7}}'],
  ['{"id":{"id":[]},"a":{"id":null}}'],
  ['{"a":{"id":-7.25}}'],
  ['{"a":{"id":"}{"}}\n'],
  ['[\n{"a":{"id":"x"}},\n{"a":{"id":"y"}}\n]'],
  ['{"a":{"id":"cut"},"v":'],
  ['[INFO] {up} again'],
  ['{"a":{"id":7.0}}', 'as text'],
  ['{"a":{"id" : 1e21}}', 'as text'],
  ['{"a":{"id":0.0001}}', 'as text'],
  ['{"a":{"id":{"b":1}}}', 'as text'],
  ['{"a":{"id":["b"]}}', 'as text'],
  ['[{"a":{"id":"x"}},{"a":{"id":2.50}}]', 'as text'],
  ['{"v":1}\n{"v":2}', 'first JSON value'],
  ['{"note":"a:NaN,"}'],
  ['\ufffd\u0001'],
  ['{"note":"\\ud83d\\uDE00"}'],
  ['{"note":"\\ud83d"}', 'UTF-8'],
  ['{"note":"a\tb"}', 'control'],
  ['\x1e{"v":1}', 'control'],
  ['[[{"v":1}]]', 'lists'],
  ['{"v": NaN}', 'NaN'],
  ['{"other":[1,-Infinity],"v":1}', 'NaN'],
  ['{"a":{"id":"\ufffd"}}', 'UTF-8'],
  ['{"v":1}{"v":2}', 'first JSON value'],
  ['{"v":1},{"v":2}', 'first JSON value'],
  ['cut\n{"v":2}\n', 'first JSON value'],
]

export const CSV_MESSAGES = [
  ['1, a ,2\r\n'],
  ['" 1 ","a ""b"", c\nd"," 2"'],
  ['1,5" pipe,'],
  ['1,"",2'],
  ['1," a",2', 'blanks'],
  ['"1,1","a""\t",2', 'blanks'],
  ['1,a,2\n3,b,4', 'one row'],
  ['\n1,a,2', 'one row'],
  ['1, "a",2', 'one row'],
  ['1,="007",2', 'one row'],
  ['1,\ufffd,2', 'UTF-8'],
  ['1,"a,2', 'one row'],
]

const FORMULA_OPERANDS = {
  x: ['sc:runtimeType xsd:double', [0, 4.35, -1.005, 0.3, 1.1, 2.5, -7, 1e300, null]],
  c: ['sc:unit unit:DEG_C', [37, 21.3, -0.5, 100, null, 37.777777777778, 80]],
  w: [
    'sc:runtimeType xsd:long',
    [0, -1, 11, '9007199254740993', '9007199254740992', '-9223372036854775808', 4, null],
  ],
  s: [
    'sc:runtimeType xsd:string',
    ['pump', ' Straße\u00a0', '', '😀é😀x', null, "a.b'c.", 'ÀΣ\n', 'p', 'x', 'up', '.'],
  ],
  u: ['', ['7', 'x', 3, true, null]],
}

/** Every operation that the export takes, on each mix of awkward operands. */
export const withFormulas = (formulas, sensor) => ({
  format: 'a sc:Json',
  raw:
    RAW_TIME +
    Object.entries(FORMULA_OPERANDS)
      .map(([name, [terms]]) => property(name, terms))
      .join(''),
  schema:
    TIME +
    Object.keys(FORMULA_OPERANDS)
      .map((name) => property(name, 'sc:hidden true'))
      .join('') +
    formulas
      .map(([formula, terms = ''], i) => property(`f${i}`, `sc:compute '${formula}' ; ${terms}`))
      .join(''),
  sensor,
  input: asJson(
    Array.from({ length: 800 }, (_, t) => ({
      t,
      ...Object.fromEntries(
        Object.entries(FORMULA_OPERANDS).map(([name, [, all]]) => [name, all[t % all.length]]),
      ),
    })),
  ),
})

export const FORMULAS = {
  conditions: [
    ['x + 0.1 == 0.4 or not c >= 100[DEG_F] and x != 0'],
    ['if(c > 80, "hot", if(missing(x), s, "ok"))'],
    ['coalesce(c, 20)', 'sc:unit unit:DEG_C'],
    ['(x < 1) + (w <= 9007199254740992)'],
    ['floor(x * 100) + ceil(x * 100)'],
    ['round(x * 100)'],
    ['round(c)', 'sc:unit unit:DEG_C'],
    ['if(bit(u, 0), true, false)'],
  ],
  'bits and text': [
    ['bit(w, 63)'],
    ['bits(w, 1, 63)'],
    ['bits(x, 0, 3)'],
    ['coalesce(w, 5)'],
    ['w % 10'],
    ['concat(upper(s), "-", lower(trim(s)), w, x > 1)'],
    ['replace("a.b.pump", s, "$1")'],
    ['substring(s, 1, w)'],
    ['substring(s, x, 2)'],
    ['contains("pump.", s)'],
    ['contains(s, "") == (s == "p")'],
  ],
}
