"""An OPC UA server of asyncua's. Its one argument is a JSON file, as opcua.mjs writes it."""

import asyncio
import json
import math
import sys
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from asyncua import Server, ua
from asyncua.common.callback import CallbackType
from asyncua.common.utils import ServiceError
from asyncua.crypto import uacrypto
from asyncua.crypto.permission_rules import User, UserRole

NAMESPACE = "urn:example:plant"
config = json.loads(Path(sys.argv[1]).read_text())
nodes = {}
types = {}
folders = {}
counts = {"writes": 0, "ticks": 0}


class Users:
    certificate = None

    def get_user(self, iserver, username=None, password=None, certificate=None):
        known = config.get("users")
        is_known = known is None or (username and known.get(username) == password)
        return User(role=UserRole.User) if is_known or (certificate and certificate == self.certificate) else None


def content(kind, value):
    if isinstance(value, list):
        return [content(kind, each) for each in value]
    readers = {"Int64": int, "UInt64": int, "Float": float, "Double": float, "DateTime": datetime.fromisoformat,
               "ByteString": bytes.fromhex, "LocalizedText": ua.LocalizedText,
               "ExtensionObject": lambda fields: ua.Range(**fields)}
    return readers.get(kind, lambda same: same)(value)


def data_value(name, value, time=None, status="Good"):
    stamp = datetime.now(UTC) if time is None else datetime.fromtimestamp(time / 1000, UTC)
    variant = ua.Variant(content(types[name], value), ua.VariantType[types[name]])
    return ua.DataValue(variant, StatusCode=ua.StatusCode(getattr(ua.StatusCodes, status)), SourceTimestamp=stamp)


def unit_of(code, symbol):
    return ua.EUInformation(NamespaceUri="http://www.opcfoundation.org/UA/units/un/cefact",
                            UnitId=int.from_bytes(code.encode()) or -1, DisplayName=ua.LocalizedText(symbol))


async def add(name, value, type="Double", time=None, status="Good", unit=None, range=None, history=None):
    """A dot in the name is a folder. `history` lists earlier [time, value], and turns the node's history on."""
    index = await server.register_namespace(NAMESPACE)
    *path, last = name.split(".")
    parent = server.nodes.objects
    for depth, step in enumerate(path):
        key = ".".join(path[: depth + 1])
        folders[key] = parent = folders.get(key) or await parent.add_folder(ua.NodeId(key, index), f"{index}:{step}")
    types[name] = type
    nodes[name] = node = await parent.add_variable(
        ua.NodeId(name, index), ua.QualifiedName(last, index), data_value(name, value).Value)
    await node.set_writable()
    await write([{"name": name, "value": value, "time": time, "status": status}])
    if unit:
        await node.add_property(ua.NodeId(f"{name}#unit", index), "0:EngineeringUnits", unit_of(*unit))
    if range:
        await node.add_property(ua.NodeId(f"{name}#range", index), "0:EURange", ua.Range(*map(float, range)))
    if history is not None:
        await server.historize_node_data_change(node, period=None)
        stored = server.iserver.history_manager.storage._datachanges[node.nodeid]
        stored[:0] = [data_value(name, earlier, then) for then, earlier in history]


async def remove(name):
    await server.delete_nodes([nodes.pop(name)], recursive=True)


async def write(changes):
    for change in changes:
        await server.write_attribute_value(nodes[change["name"]].nodeid, data_value(**change))


async def set_unit(name, unit):
    await (await nodes[name].get_child("0:EngineeringUnits")).write_value(unit_of(*unit))


async def tick(shared_time):
    """Sets every node to the number of the tick, as one scan of a controller would."""
    counts["ticks"] += 1
    time = datetime.now(UTC).timestamp() * 1000 if shared_time else None
    await write([{"name": name, "value": counts["ticks"], "time": time} for name in nodes])


async def status():
    return {**counts, "sessions": len(server.iserver._external_sessions)}


async def obey(reader, writer):
    """One command to a connection: a line of JSON with the name of a function and its arguments."""
    if line := await reader.readline():
        name, arguments = json.loads(line)
        commands = {each.__name__: each for each in (add, remove, write, set_unit, tick, status)}
        writer.write(json.dumps(await commands[name](**arguments)).encode())
        await writer.drain()
    writer.close()


async def limit_operations(most):
    """asyncua states its limits and does not hold clients to them, as a controller does. A subscription takes three times as many."""
    def check(items):
        if len(items) > most:
            raise ServiceError(ua.StatusCodes.BadTooManyOperations)

    if config.get("statesLimits", True):
        for name in ("MaxNodesPerRead", "MaxMonitoredItemsPerCall", "MaxNodesPerBrowse"):
            node = ua.NodeId(getattr(ua.ObjectIds, f"Server_ServerCapabilities_OperationLimits_{name}"))
            await server.write_attribute_value(node, ua.DataValue(ua.Variant(most, ua.VariantType.UInt32)))
    server.subscribe_server_callback(
        CallbackType.PreRead, lambda event, _: event.is_external and check(event.request_params.NodesToRead))
    service = server.iserver.subscription_service
    create = service.create_monitored_items
    monitored = Counter()

    async def create_few(params, *rest, **named):
        check(params.ItemsToCreate)
        asked = params.ItemsToCreate
        params.ItemsToCreate = asked[: max(0, 3 * most - monitored[params.SubscriptionId])]
        monitored[params.SubscriptionId] += len(params.ItemsToCreate)
        refused = ua.MonitoredItemCreateResult(StatusCode=ua.StatusCode(ua.StatusCodes.BadTooManyMonitoredItems))
        results = await create(params, *rest, **named)
        return results + [refused] * (len(asked) - len(results))

    service.create_monitored_items = create_few


async def main():
    global server
    users = Users()
    server = Server(user_manager=users)
    await server.init()
    server.set_endpoint(f"opc.tcp://127.0.0.1:{config['port']}")
    server.set_security_policy([ua.SecurityPolicyType[each] for each in config.get("policies", ["NoSecurity"])])
    if "certFile" in config:
        await server.load_certificate(config["certFile"])
        await server.load_private_key(config["keyFile"], format="pem")
    if "userCertFile" in config:
        users.certificate = uacrypto.der_from_x509(await uacrypto.load_certificate(config["userCertFile"]))
    for uri in config.get("namespaces", []):
        await server.register_namespace(uri)
    for node in config["nodes"]:
        await add(**node)
    if "operationLimit" in config:
        await limit_operations(config["operationLimit"])
    server.subscribe_server_callback(
        CallbackType.PreWrite, lambda event, _: counts.update(writes=counts["writes"] + event.is_external))

    async with server, await asyncio.start_server(obey, "127.0.0.1", config["controlPort"], limit=1 << 26):
        for second in range(sys.maxsize):
            await asyncio.sleep(1)
            now = datetime.now(UTC).timestamp() * 1000
            waves = [node for node in config["nodes"] if config.get("moves") and "range" in node]
            await write([{"name": node["name"], "time": now, "value": round(node["value"] * (1 + math.sin(second / 9) / 20), 2)}
                         for node in waves])


asyncio.run(main())
