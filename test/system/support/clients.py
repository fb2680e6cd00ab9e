"""confluent-kafka and fastavro, as clients that share no code with ours.

Reads a JSON list of [function, arguments] from standard input, and prints the list of their results.
"""

import datetime
import io
import json
import sys

import fastavro
import rdflib
from confluent_kafka import Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.serialization import MessageField, SerializationContext


def produce(broker, topic, records, registry, schema, codec="none"):
    """Sends each record under its id, to the partition that Java clients choose."""
    client, text = SchemaRegistryClient({"url": registry}), json.dumps(schema)
    serialize = AvroSerializer(client, text) if "fields" in schema else JSONSerializer(text, client)
    producer = Producer({"bootstrap.servers": broker, "compression.type": codec, "partitioner": "murmur2_random"})
    context = SerializationContext(topic, MessageField.VALUE)
    for record in records:
        producer.produce(topic, key=record["id"], value=serialize(record, context))
    assert producer.flush(60) == 0


def consume(broker, topic, registry, kind):
    """Every committed record so far."""
    client = SchemaRegistryClient({"url": registry})
    if kind == "Avro":
        deserialize = AvroDeserializer(client)
    else:
        deserialize = JSONDeserializer(client.get_latest_version(f"{topic}-value").schema.schema_str)
    settings = {"group.id": "python", "enable.auto.commit": False, "enable.partition.eof": True, "fetch.wait.max.ms": 10}
    consumer = Consumer({"bootstrap.servers": broker, **settings})
    unread = set(consumer.list_topics(topic, 60).topics[topic].partitions)
    consumer.assign([TopicPartition(topic, partition, 0) for partition in unread])
    context, records = SerializationContext(topic, MessageField.VALUE), []
    while unread:
        message = consumer.poll(60)
        if message.error():
            assert message.error().code() == KafkaError._PARTITION_EOF, message.error()
            unread.discard(message.partition())
        else:
            value = deserialize(message.value(), context)
            records.append({"key": message.key().decode(), "partition": message.partition(), "value": value})
    consumer.close()
    return records


def write_container(path, schema, records, codec):
    with open(path, "wb") as file:
        fastavro.writer(file, schema, records, codec, sync_interval=500)


def write_single_object(path, schema, record):
    fingerprint = fastavro.schema.fingerprint(fastavro.schema.to_parsing_canonical_form(schema), "CRC-64-AVRO")
    body = io.BytesIO()
    fastavro.schemaless_writer(body, schema, record)
    with open(path, "wb") as file:
        file.write(b"\xc3\x01" + bytes.fromhex(fingerprint) + body.getvalue())


def read_container(path):
    with open(path, "rb") as file:
        return list(fastavro.reader(file))


def query_json_ld(documents, query):
    graph = rdflib.Graph()
    for document in documents:
        graph.parse(data=document, format="json-ld")
    return [[str(term) for term in row] for row in graph.query(query)]


def for_javascript(value):
    """Times and long integers as text."""
    if isinstance(value, dict):
        return {name: for_javascript(each) for name, each in value.items()}
    if isinstance(value, list):
        return [for_javascript(each) for each in value]
    if isinstance(value, datetime.datetime):
        return value.isoformat(timespec="milliseconds")
    return str(value) if isinstance(value, int) and abs(value) >= 2**53 else value


print(json.dumps(for_javascript([globals()[name](**arguments) for name, arguments in json.load(sys.stdin)])))
