"""A Modbus server by pymodbus. Its one argument is a JSON file:

port     for Modbus TCP
rtuPort  if given, for RTU frames over TCP
line     if given, the path at which one of a pair of pseudo-terminals appears. It serves RTU at the other.
units    {id: {table: [[address, type, value, word order]]}}, with pymodbus's names for types and orders

Every address that is not listed is illegal.
"""

import asyncio
import json
import os
import sys
import tty

from pymodbus import FramerType
from pymodbus.client import ModbusTcpClient as Client
from pymodbus.server import ModbusSerialServer, ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice


def data_of(address, kind, value, word_order="big"):
    if kind == "BITS":
        return SimData(address, values=value, datatype=DataType.BITS)
    # A 64-bit integer comes as text.
    value = int(value) if "INT" in kind else value
    registers = Client.convert_to_registers(value, Client.DATATYPE[kind], word_order)
    return SimData(address, values=registers, datatype=DataType.REGISTERS)


def device_of(unit, tables):
    # pymodbus wants something in each table.
    fillers = {"coil": "BITS", "discreteInput": "BITS", "holdingRegister": "UINT16", "inputRegister": "UINT16"}
    blocks = (tables.get(table) or [[9000, kind, False]] for table, kind in fillers.items())
    return SimDevice(int(unit), tuple([data_of(*each) for each in block] for block in blocks))


def null_modem(link):
    """Joins two pseudo-terminals. One appears at `link`, and the other's path is returned."""
    (near, near_end), (far, far_end) = os.openpty(), os.openpty()
    for end, source, target in (near_end, near, far), (far_end, far, near):
        tty.setraw(end)
        asyncio.get_running_loop().add_reader(source, lambda a, b: os.write(b, os.read(a, 4096)), source, target)
    if os.path.lexists(link):
        os.remove(link)
    os.symlink(os.ttyname(far_end), link)
    return os.ttyname(near_end)


async def main(config):
    def devices():
        return [device_of(*each) for each in config["units"].items()]

    servers = []
    if config.get("line"):
        # On a serial line, a unit that is not there says nothing.
        port = null_modem(config["line"])
        servers.append(ModbusSerialServer(devices(), port=port, baudrate=9600, ignore_missing_devices=True))
    if config.get("rtuPort"):
        servers.append(ModbusTcpServer(devices(), address=("127.0.0.1", config["rtuPort"]), framer=FramerType.RTU))
    # The last, since this port says that all are ready.
    servers.append(ModbusTcpServer(devices(), address=("127.0.0.1", config["port"])))
    for server in servers:
        await server.serve_forever(background=True)
    await asyncio.Event().wait()


with open(sys.argv[1], encoding="utf-8") as file:
    asyncio.run(main(json.load(file)))
