"""A minimal asyncio responder: parses each request and answers a ping. Usage: responder.py URL SUBJECT"""

import asyncio
import json
import os
import socket
import sys
import time
from urllib.parse import urlsplit


async def serve(url, subject):
    reader, writer = await asyncio.open_connection(url.hostname, url.port)
    await reader.readline()
    writer.write(b'CONNECT {"verbose":false}\r\nSUB %s 1\r\n' % subject.encode())
    encode = json.JSONEncoder(separators=(",", ":")).encode
    started, host, pid = time.monotonic(), socket.gethostname(), os.getpid()
    while line := await reader.readline():
        if line.startswith(b"MSG"):
            _, _, _, reply_to, size = line.split()
            command = json.loads(await reader.readexactly(int(size) + 2))["command"]
            result = {"version": "0.1.0", "host": host, "pid": pid, "uptime_s": int(time.monotonic() - started)}
            reply = encode({"ok": command == "ping", "agent": "python", "command": command, "result": result}).encode()
            writer.write(b"PUB %s %d\r\n%s\r\n" % (reply_to, len(reply), reply))
        elif line.startswith(b"PING"):
            writer.write(b"PONG\r\n")


asyncio.run(serve(urlsplit(sys.argv[1]), sys.argv[2]))
