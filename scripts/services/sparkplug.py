"""A Sparkplug B edge node by pysparkplug. Its one argument is a JSON file:

brokerPort, group, node
controlPort  takes one command on each connection, as a line of JSON: [name, arguments]
devices      {id: [{name, type, value, unit}]}, where the id "" is the node itself
moves        if true, each float changes once a second

Each device numbers its aliases from 1, and data goes by alias alone. It is born at each connection, and on request.
"""

import asyncio
import datetime
import json
import random
import sys
import time

import pysparkplug as psp

with open(sys.argv[1], encoding="utf-8") as file:
    config = json.load(file)
devices = {id: {metric["name"]: metric for metric in metrics} for id, metrics in config["devices"].items()}
client = psp.Client()
state = {"seq": 0, "requests": 0}


def now():
    return int(time.time() * 1000)


def next_seq():
    state["seq"] += 1
    return (state["seq"] - 1) % 256


def metric_of(device, name, value, timestamp, named=False, historical=False):
    datatype = psp.DataType[devices[device][name]["type"]]
    # A 64-bit integer comes as text.
    if value is not None and datatype.name.endswith("INT64"):
        value = int(value)
    if value is not None and datatype.name == "DATETIME":
        value = datetime.datetime.fromisoformat(value)
    alias = list(devices[device]).index(name) + 1
    return psp.Metric(timestamp, name if named else None, datatype, value=value, alias=alias, is_historical=historical)


def message_of(kind, device, payload):
    level = "D" if device else "N"
    topic = psp.Topic(config["group"], psp.MessageType[level + kind], config["node"], device or None)
    return psp.Message(topic, payload, psp.QoS.AT_MOST_ONCE, False)


class WithUnits:
    """pysparkplug has no properties, so they are added to the message that it made."""

    def __init__(self, birth, device):
        self.birth, self.device = birth, device

    def encode(self, **_):
        payload = psp._protobuf.Payload.FromString(self.birth.encode(include_dtypes=True))
        for metric in payload.metrics:
            if unit := devices[self.device].get(metric.name, {}).get("unit"):
                metric.properties.keys.append("engUnit")
                metric.properties.values.add(type=psp.DataType.STRING, string_value=unit)
        return payload.SerializeToString()


BD_SEQ = psp.Metric(now(), "bdSeq", psp.DataType.INT64, value=0)


def births():
    state["seq"], timestamp = 0, now()
    for device in ["", *filter(None, devices)]:
        own = devices.setdefault(device, {})
        metrics = [metric_of(device, name, each["value"], timestamp, named=True) for name, each in own.items()]
        birth = (psp.DBirth if device else psp.NBirth)(timestamp, next_seq(), (*metrics, *([] if device else [BD_SEQ])))
        client.publish(message_of("BIRTH", device, WithUnits(birth, device)))


def data(device, values, timestamp=None, historical=False, lost=False):
    metrics = [metric_of(device, *each, timestamp or now(), historical=historical) for each in values.items()]
    for name, value in {} if historical else values.items():
        devices[device][name]["value"] = value
    payload = (psp.DData if device else psp.NData)(now(), next_seq(), tuple(metrics))
    if not lost:
        client.publish(message_of("DATA", device, payload))


def on_command(message):
    if any(metric.name == "Node Control/Rebirth" and metric.value is True for metric in message.payload.metrics):
        state["requests"] += 1
        births()


COMMANDS = {"data": data, "requests": lambda: state["requests"]}


async def control(reader, writer):
    if line := await reader.readline():
        name, arguments = json.loads(line)
        writer.write(json.dumps(COMMANDS[name](**arguments)).encode())
    writer.close()


async def main():
    loop, born = asyncio.get_running_loop(), asyncio.Event()
    commands = psp.Topic(config["group"], psp.MessageType.NCMD, config["node"])
    client.subscribe(commands, psp.QoS.AT_LEAST_ONCE, lambda _, message: loop.call_soon_threadsafe(on_command, message))
    client.set_will(message_of("DEATH", "", psp.NDeath(now(), BD_SEQ)))
    on_connect = lambda _: loop.call_soon_threadsafe(lambda: births() or born.set())
    client.connect("127.0.0.1", port=config["brokerPort"], callback=on_connect)
    await born.wait()
    await asyncio.start_server(control, "127.0.0.1", config["controlPort"])
    while True:
        await asyncio.sleep(1)
        for device, metrics in devices.items() if config.get("moves") else []:
            floats = {name: each["value"] for name, each in metrics.items() if each["type"] == "FLOAT"}
            if floats:
                data(device, {name: round(value + random.uniform(-0.5, 0.5), 1) for name, value in floats.items()})


asyncio.run(main())
