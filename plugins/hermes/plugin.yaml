name: agent-cpr
version: '1'
description: Adds /a2a, which lists this agent's peers.
