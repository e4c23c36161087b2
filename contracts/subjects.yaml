# Written by `npm run promises`. docs/stability.md explains it.

=: catalog
agents.cpr.<1>: subject
agents.cpr.<1>.<2>: subject
agents.cpr.reply: subject
mesh.beat.<1>: subject
mesh.call.<1>.<2>: subject
mesh.deliver.<1>: subject
mesh.event.<1>.<2>: subject
mesh.facts.<1>: subject
mesh.gate.<1>.<2>: subject
mesh.inbox.<1>: subject
mesh.leader: subject
mesh.mail.<1>: subject
mesh.muster: subject
mesh.rollcall: subject
mesh.spawn.<1>: subject
mesh.stop.<1>: subject
mesh.stored: subject
mesh.tail.<1>.<2>: subject
mesh.team.bus.<1>.<2>: subject
mesh.team.log.<1>.<2>: subject
mesh.team.open.<1>.<2>: subject
mesh.team.probe.<1>.<2>: subject
mesh.tick.<1>: subject
mesh.watch.<1>.<2>: subject
mesh.worker.<1>: subject
