// Checks a peer, and restarts its gateway when that is dead or unresponsive.
//
//   npx tsx examples/peer-bot.ts PEER
//
// The server and the login come from the environment and the config file, as for cpr.
import { connect, MeshError, type Client } from 'agent-cpr';

async function rescue(client: Client, peer: string): Promise<void> {
  const { gateway, findings } = await client.status(peer);
  console.log(`${peer} is ${gateway.state}`);
  for (const finding of findings) console.log(`  ${finding.message}`);

  // A gateway that is stopped was stopped on purpose, and a restart does not bring back a platform that is down.
  if (gateway.state !== 'dead' && gateway.state !== 'unresponsive') return;
  const { new_pid } = await client.restartGateway(peer, { confirm: true });
  console.log(`restarted ${peer}: pid ${new_pid}`);
}

const [peer] = process.argv.slice(2);
if (peer === undefined) {
  console.error('usage: peer-bot PEER');
  process.exit(2);
}

try {
  const client = await connect();
  await rescue(client, peer).finally(() => client.close());
} catch (error) {
  if (!(error instanceof MeshError)) throw error;
  console.error(`${error.code}: ${error.message} ${error.nextStep ?? ''}`.trim());
  process.exitCode = 1;
}
