"""Adds /a2a to Hermes: it prints what `cpr peers` prints. It adds no tools and no hooks."""

import asyncio
import json
import subprocess
from pathlib import Path

WAIT_SECONDS = 30
REPLY_CHARS_MAX = 3500
REINSTALL = "Run `cpr hermes-plugin` again."


def list_peers() -> str:
    # Written by `cpr hermes-plugin`, because a gateway's PATH seldom holds cpr.
    command_file = Path(__file__).with_name("command.json")
    try:
        command = json.loads(command_file.read_text(encoding="utf-8"))
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=WAIT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"`cpr peers` did not end within {WAIT_SECONDS} s. Run `cpr doctor` on this host."
    except (OSError, TypeError, ValueError) as error:
        return f"Cannot run `cpr peers`: {error}. {REINSTALL}"
    text = (done.stdout + done.stderr).strip().replace("```", "'''")
    if not text:
        return f"`cpr peers` printed nothing, and exited with {done.returncode}. {REINSTALL}"
    rest = "\nRun `cpr peers` for the rest." if len(text) > REPLY_CHARS_MAX else ""
    return f"```\n{text[:REPLY_CHARS_MAX]}\n```{rest}"


async def a2a(_typed: str = "") -> str:
    # In a thread, since every chat shares the gateway's event loop.
    return await asyncio.to_thread(list_peers)


def register(ctx) -> None:
    ctx.register_command("a2a", a2a, description="List peers: address, auth, last contact and pending tasks")
