// SenML has a registry of units of its own. Each is listed here after the QUDT unit that means the same.
import type { UnitMeaning } from '../../core/format.ts'
import type { Leaf } from '../../core/schema.ts'
import { knownUnit, unitNamed } from '../../units/catalogue.ts'
import { areConvertible, areSameUnit, conversion, createConverter } from '../../units/convert.ts'

const table = (text: string) =>
  new Map(
    text
      .trim()
      .split(/\s+/)
      .map((pair) => pair.split('=') as [string, string]),
  )

/** Of the units of one quantity, the first is the one that others are converted to. */
const PRIMARY = table(`
  M=m KiloGM=kg GM=g SEC=s A=A DEG_C=Cel K=K CD=cd MOL=mol HZ=Hz RAD=rad DEG=deg SR=sr N=N PA=Pa J=J W=W C=C V=V
  FARAD=F OHM=Ohm S=S WB=Wb T=T H=H LM=lm LUX=lx BQ=Bq GRAY=Gy SV=Sv KAT=kat M2=m2 M3=m3 L=l M-PER-SEC=m/s
  M-PER-SEC2=m/s2 M3-PER-SEC=m3/s L-PER-SEC=l/s W-PER-M2=W/m2 CD-PER-M2=cd/m2 BIT=bit BYTE=B BIT-PER-SEC=bit/s
  PH=pH DeciB=dB FRACTION=/ UNITLESS=/ COUNT=count NUM=count PERCENT_RH=%RH PER-SEC=1/s PER-MIN=1/min
  BEAT-PER-MIN=beat/min S-PER-M=S/m VA=VA V-A=VA VAR=var V-A_Reactive=var J-PER-M=J/m KiloGM-PER-M3=kg/m3 NTU=NTU`)

/** Those of RFC 8798. SenML's own "%" is a ratio from 0 to 1, so a percentage is "/100". */
const SECONDARY = table(`
  MilliSEC=ms MIN=min HR=h MegaHZ=MHz KiloW=kW KiloVA=kVA KiloVAR=kvar A-HR=Ah W-HR=Wh KiloW-HR=kWh VAR-HR=varh
  KiloVAR-HR=kvarh KiloVA-HR=kVAh MilliV=mV MilliA=mA DeciB_M=dBm MicroGM-PER-M3=ug/m3 MilliM-PER-HR=mm/h
  M-PER-HR=m/h PPM=ppm PERCENT=/100 PERMILLE=/1000 HectoPA=hPa MilliM=mm CentiM=cm KiloM=km KiloM-PER-HR=km/h`)

export interface SenmlUnit {
  readonly symbol: string
  readonly isSecondary?: boolean
  convert?(value: number): number
}

/** The same unit if SenML has it, else one that the values convert to. */
export function senmlUnitOf({ unit = '', difference }: Leaf): SenmlUnit | undefined {
  // A reader would add 273.15 to a difference in Cel.
  const fits = (name: string) => !(difference && name === 'DEG_C')
  const symbol = PRIMARY.get(unit) ?? SECONDARY.get(unit)
  if (symbol && fits(unit)) return { symbol, isSecondary: SECONDARY.has(unit) }
  const from = knownUnit(unit)
  const target = [...PRIMARY].find(([name]) => fits(name) && areConvertible(from, knownUnit(name)))
  if (!target) return undefined
  return { symbol: target[1], convert: createConverter(conversion(from, knownUnit(target[0]), difference)) }
}

/** Those of the registry that are never written, and the factor that leads to a QUDT unit where none is equal. */
const ONLY_READ = table(`
  %=FRACTION %EL=PERCENT EL=SEC lat=DEG lon=DEG beats=BEAT Bspl=B VAs=VA-HR/3600 vars=VAR-HR/3600 VAh=VA-HR
  Wh/km=J-PER-M*3.6 KiB=KibiBYTE GB=GigaBYTE Mbit/s=MegaBIT-PER-SEC B/s=BYTE-PER-SEC MB/s=MegaBYTE-PER-SEC
  ppb=PPB ppt=PPB/1000 mg/l=MilliGM-PER-L ug/l=MicroGM-PER-L g/l=GM-PER-L dBW=DeciB_M+30`)

function meaningOf(text: string): UnitMeaning {
  const [, unit, operator, amount] = text.match(/^([^*/+]+)([*/+]?)(.*)$/) as string[]
  const factor = { '*': +amount, '/': 1 / +amount }[operator] ?? 1
  return { unit, factor, offset: operator === '+' ? +amount : 0 }
}

/** By symbol, all that it may stand for. */
export const SENML_UNITS: Record<string, UnitMeaning[]> = {}
for (const [symbol, text] of [
  ...[...PRIMARY, ...SECONDARY].map(([unit, symbol]) => [symbol, unit]),
  ...ONLY_READ,
])
  SENML_UNITS[symbol] = [...(SENML_UNITS[symbol] ?? []), meaningOf(text)]

/** The symbols for the quantity of this QUDT unit in which a number means something else. */
export function symbolsAtOddsWith(name: string, difference?: boolean): Set<string> {
  const isAlike = ({ unit }: UnitMeaning) =>
    unitNamed(unit) && areConvertible(knownUnit(unit), knownUnit(name))
  const isSame = ({ unit, factor, offset }: UnitMeaning) =>
    factor === 1 && offset === 0 && areSameUnit(unit, name, difference)
  return new Set(
    Object.keys(SENML_UNITS).filter((symbol) => {
      const alike = SENML_UNITS[symbol].filter(isAlike)
      return alike.length > 0 && !alike.some(isSame)
    }),
  )
}
