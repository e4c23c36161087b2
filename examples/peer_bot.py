#!/usr/bin/env python3
"""Checks a peer, and restarts its gateway when that is dead or unresponsive.

    python3 examples/peer_bot.py PEER

It needs only the standard library, because it speaks the NATS text protocol itself. It reads NATS_URL,
and NATS_TOKEN or NATS_USER and NATS_PASSWORD. For TLS, nkeys or a cluster, use a NATS client library.
"""

import json
import os
import re
import socket
import sys
import time
import uuid
from typing import Any, Dict
from urllib.parse import urlsplit

STATUS_WAIT_S = 20
RESTART_WAIT_S = 300


class RescueError(Exception):
    """A code and a message, as in a daemon's reply."""


class Mesh:
    """One connection to a NATS server, for one request at a time."""

    def __init__(self, url: str) -> None:
        address = urlsplit(url if "://" in url else f"nats://{url}")
        if address.scheme != "nats":
            raise RescueError("config: This example speaks only plain nats://.")
        self.socket = socket.create_connection((address.hostname, address.port or 4222), timeout=5)
        self.reader = self.socket.makefile("rb")
        self.reader.readline()  # The server's INFO line.
        options = {
            "verbose": False,
            # With these two, the server says at once when nobody listens on a subject.
            "headers": True,
            "no_responders": True,
            "auth_token": os.environ.get("NATS_TOKEN"),
            "user": os.environ.get("NATS_USER", address.username),
            "pass": os.environ.get("NATS_PASSWORD", address.password),
        }
        self.send(f"CONNECT {json.dumps(options)}")

    def send(self, *lines: str) -> None:
        self.socket.sendall("".join(f"{line}\r\n" for line in lines).encode())

    def call(self, agent: str, command: str, params: Dict[str, Any], wait_s: float) -> Dict[str, Any]:
        """Returns the command's result, or raises RescueError."""
        request_id = uuid.uuid4().hex
        inbox = f"agents.cpr.reply.{request_id}"
        # json.dumps writes ASCII, so the length in characters is the length in bytes.
        body = json.dumps(
            {"command": command, "params": params, "source": "peer-bot", "reply_to": inbox, "id": request_id}
        )
        self.send(f"SUB {inbox} {request_id}", f"UNSUB {request_id} 1")
        self.send(f"PUB agents.cpr.{agent} {inbox} {len(body)}", body)
        reply = json.loads(self.next_message(time.monotonic() + wait_s))
        if isinstance(reply, dict) and reply.get("ok") is True and "result" in reply:
            return reply["result"]
        error = reply.get("error") if isinstance(reply, dict) else None
        if isinstance(error, dict):
            raise RescueError(f"{error.get('code')}: {error.get('message')} {error.get('next_step', '')}".strip())
        raise RescueError(f"foreign_reply: {json.dumps(reply)}")

    def next_message(self, deadline: float) -> bytes:
        while True:
            self.socket.settimeout(max(deadline - time.monotonic(), 0.001))
            words = self.reader.readline().decode().split()
            if not words:
                raise RescueError("no_server: The server closed the connection.")
            if words[0] == "PING":
                self.send("PONG")
            elif words[0] == "-ERR":
                raise RescueError(f"forbidden: {' '.join(words[1:])}")
            elif words[0] in ("MSG", "HMSG"):
                message = self.reader.read(int(words[-1]) + 2)[:-2]
                header_bytes = int(words[-2]) if words[0] == "HMSG" else 0
                if message[:header_bytes].startswith(b"NATS/1.0 503"):
                    raise RescueError("no_daemon: No daemon of that name is connected.")
                return message[header_bytes:]


def rescue(mesh: Mesh, peer: str) -> None:
    status = mesh.call(peer, "status", {}, STATUS_WAIT_S)
    state = status["gateway"]["state"]
    print(f"{peer} is {state}")
    for finding in status["findings"]:
        print(f"  {finding['message']}")

    # A gateway that is stopped was stopped on purpose, and a restart does not bring back a platform that is down.
    if state in ("dead", "unresponsive"):
        restart = mesh.call(peer, "restart-gateway", {"confirm": True}, RESTART_WAIT_S)
        print(f"restarted {peer}: pid {restart['new_pid']}")


def main() -> int:
    # The name goes into a protocol line, so it is checked first.
    if len(sys.argv) != 2 or not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", sys.argv[1]):
        print("usage: peer_bot.py PEER", file=sys.stderr)
        return 2
    try:
        rescue(Mesh(os.environ.get("NATS_URL") or "nats://127.0.0.1:4222"), sys.argv[1])
        return 0
    except RescueError as error:
        print(error, file=sys.stderr)
    except socket.timeout:
        print("timeout: No answer in time. A restart may still finish: see last_repair in status.", file=sys.stderr)
    except OSError as error:
        print(f"no_server: {error}", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
