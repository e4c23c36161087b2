"""A one-shot ping that reads its server from a config. The standard library has no YAML, so the config is JSON."""

import argparse
import json
import os
import sys
from urllib.parse import urlsplit


def with_asyncio(url, request):
    """As any program on the official Python client must, since that is built on asyncio."""
    import asyncio

    async def exchange():
        reader, writer = await asyncio.open_connection(url.hostname, url.port)
        await reader.readline()
        writer.write(request)
        while line := await reader.readline():
            if line.startswith(b"MSG"):
                return await reader.readexactly(int(line.split()[-1]))

    return asyncio.run(asyncio.wait_for(exchange(), 5))


def with_socket(url, request):
    import socket

    with socket.create_connection((url.hostname, url.port), 5) as server, server.makefile("rb") as reader:
        reader.readline()
        server.sendall(request)
        while line := reader.readline():
            if line.startswith(b"MSG"):
                return reader.read(int(line.split()[-1]))


parser = argparse.ArgumentParser()
parser.add_argument("agent")
parser.add_argument("--config", required=True)
parser.add_argument("--blocking", action="store_true")
args = parser.parse_args()
with open(args.config) as file:
    config = json.load(file)

inbox = f"_INBOX.{os.urandom(12).hex()}"
body = json.dumps({"command": "ping", "params": {}, "source": config["name"]})
request = f'CONNECT {{"verbose":false}}\r\nSUB {inbox} 1\r\nPUB agents.cpr.{args.agent} {inbox} {len(body)}\r\n{body}\r\n'
send = with_socket if args.blocking else with_asyncio
reply = json.loads(send(urlsplit(config["nats"]["servers"][0]), request.encode()))
print(reply["agent"], reply["result"])
sys.exit(0 if reply["ok"] else 1)
