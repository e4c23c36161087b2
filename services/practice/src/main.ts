import { join } from 'node:path';
import { exitStatusOf, MeshError, messageOf } from '@agent-cpr/protocol';
import { resolveHome, takeProfileFlag } from './profiles.ts';

const USAGE = `The practice gateway: a small stand-in for the hermes command. It talks to no model and no chat platform.
  [-p PROFILE] gateway run | config path | --version | send --to TARGET --json --file -
  create-home DIR [--port N]
  serve-mcp`;

export async function main(args: string[]): Promise<void> {
  try {
    await dispatch(args);
  } catch (error) {
    const known = error instanceof MeshError ? error : new MeshError('failed', messageOf(error));
    console.error([known.message, known.nextStep].filter(Boolean).join('\n'));
    process.exit(exitStatusOf(known.code));
  }
}

async function dispatch(args: string[]): Promise<void> {
  if (args[0] === 'create-home') return createHomeCommand(args.slice(1));
  if (args[0] === 'serve-mcp') return (await import('./mcp-server.ts')).serveMcp();
  const { profile, rest } = takeProfileFlag(args);
  const home = resolveHome(profile, process.env);
  if (rest[0] === 'send') return (await import('./send.ts')).send(home, rest.slice(1));
  switch (rest.join(' ')) {
    case 'config path': {
      console.log(join(home, 'config.yaml'));
      return;
    }
    case '--version': {
      const { faults } = await (await import('./settings.ts')).readSettings(home);
      const release = faults.version === '0.11' ? 'v0.11.0 (2026.4.23)' : 'v0.17.0 (2026.6.19)';
      console.log(`Hermes Agent ${release}\nThis is the practice gateway of agent-cpr, not the real one.`);
      return;
    }
    case 'gateway run':
      return (await import('./gateway.ts')).runGateway(home, args);
    default:
      throw new MeshError('usage', `Unknown command: ${rest.join(' ') || '(none)'}`, { nextStep: USAGE });
  }
}

async function createHomeCommand([folder, flag, value, ...more]: string[]): Promise<void> {
  const port = flag === undefined ? undefined : Number(value);
  const isPortValid = port === undefined || (flag === '--port' && Number.isInteger(port) && port > 0 && port < 65_536);
  if (!folder || folder.startsWith('-') || !isPortValid || more.length > 0)
    throw new MeshError('usage', 'create-home takes a folder, and a port from 1 to 65535.', { nextStep: USAGE });
  const isNew = await (await import('./create-home.ts')).createHome(folder, { port });
  console.log(isNew ? `Made a practice home in ${folder}.` : `Kept the home in ${folder}.`);
}
