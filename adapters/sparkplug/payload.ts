// The part of Sparkplug B's Protocol Buffers schema that is read here.
import { unzipSync } from 'node:zlib'
import protobuf from 'protobufjs'

const SCHEMA = `syntax = "proto2";
message Payload {
  optional uint64 timestamp = 1;
  repeated Metric metrics = 2;
  optional uint64 seq = 3;
  optional string uuid = 4;
  optional bytes body = 5;
}
message Metric {
  optional string name = 1;
  optional uint64 alias = 2;
  optional uint64 timestamp = 3;
  optional uint32 datatype = 4;
  optional bool is_historical = 5;
  optional bool is_null = 7;
  optional PropertySet properties = 9;
  optional uint32 int_value = 10;
  optional uint64 long_value = 11;
  optional float float_value = 12;
  optional double double_value = 13;
  optional bool boolean_value = 14;
  optional string string_value = 15;
  optional bytes bytes_value = 16;
  optional Template template_value = 18;
}
message Template {
  repeated Metric metrics = 2;
  optional bool is_definition = 5;
}
message PropertySet {
  repeated string keys = 1;
  repeated PropertyValue values = 2;
}
message PropertyValue {
  optional uint32 int_value = 3;
  optional string string_value = 8;
}`

export interface Metric {
  readonly name?: string
  readonly alias?: bigint
  readonly timestamp?: bigint
  readonly datatype?: number
  readonly isHistorical?: boolean
  readonly isNull?: boolean
  readonly properties?: {
    readonly keys?: readonly string[]
    readonly values?: readonly Pick<Metric, 'intValue' | 'stringValue'>[]
  }
  readonly intValue?: number
  readonly longValue?: bigint
  readonly floatValue?: number
  readonly doubleValue?: number
  readonly booleanValue?: boolean
  readonly stringValue?: string
  readonly bytesValue?: Buffer
  readonly templateValue?: { readonly metrics?: readonly Metric[]; readonly isDefinition?: boolean }
}

export interface Payload {
  readonly timestamp?: bigint
  readonly metrics?: readonly Metric[]
  readonly seq?: bigint
}

const PAYLOAD = protobuf.parse(SCHEMA).root.lookupType('Payload')

/** Eclipse Tahu, and Ignition with it, can pack a whole payload into the body of another. */
const COMPRESSED = 'SPBV1.0_COMPRESSED'
const MOST_UNPACKED = 64 << 20

const decode = (bytes: Uint8Array) => PAYLOAD.toObject(PAYLOAD.decode(bytes), { longs: BigInt })

/** Throws if the bytes are no such message. */
export function decodePayload(bytes: Uint8Array): Payload {
  const outer = decode(bytes)
  if (outer.uuid !== COMPRESSED) return outer
  const inner = decode(unzipSync(outer.body, { maxOutputLength: MOST_UNPACKED }))
  return { timestamp: outer.timestamp, seq: outer.seq, ...inner }
}

export const encodePayload = (payload: object): Buffer =>
  Buffer.from(PAYLOAD.encode(PAYLOAD.fromObject(payload)).finish())

export const propertyOf = ({ properties }: Metric, key: string) =>
  properties?.values?.[properties.keys?.indexOf(key) ?? -1]
