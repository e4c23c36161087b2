import { createHash } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { sendIfUnchanged, sendJson } from '@agent-cpr/http';
import { VERSION } from '@agent-cpr/protocol';
import type { Door } from './door.ts';

export const CARD_PATHS = ['/.well-known/agent-card.json', '/.well-known/agent.json'];
const GENERAL_SKILL = { name: 'general', description: 'Answers messages.' };

const hasTokens = ({ settings }: Door): boolean => Object.keys(settings.callers).length > 0;

function commonCard({ settings, skills, url, guards: { redactor } }: Door): object {
  return {
    name: settings.card_name,
    description: redactor.text(settings.description ?? `The agent ${settings.card_name}.`),
    version: VERSION,
    supportedInterfaces: (settings.only_v1 ? ['1.0'] : ['1.0', '0.3']).map((protocolVersion) => ({
      url,
      protocolBinding: 'JSONRPC',
      protocolVersion,
    })),
    capabilities: { streaming: true, pushNotifications: settings.push_allow.length > 0 },
    defaultInputModes: ['text/plain'],
    defaultOutputModes: ['text/plain'],
    skills: (skills.length > 0 ? skills : [GENERAL_SKILL]).map(({ name, description }) => ({
      id: name,
      name,
      description: redactor.text(description || name),
      tags: [name],
    })),
  };
}

export function pureCard(door: Door): object {
  const security = {
    securitySchemes: { bearer: { httpAuthSecurityScheme: { scheme: 'Bearer' } } },
    securityRequirements: [{ schemes: { bearer: { list: [] } } }],
  };
  return { ...commonCard(door), ...(hasTokens(door) && security) };
}

/** One that clients of all three dialects can use. */
function hybridCard(door: Door): object {
  const security = {
    securitySchemes: { bearer: { type: 'http', scheme: 'Bearer' } },
    security: [{ bearer: [] }],
    authentication: { schemes: ['bearer'] },
  };
  const older = { url: door.url, protocolVersion: '0.3.0', preferredTransport: 'JSONRPC' };
  return { ...commonCard(door), ...older, ...(hasTokens(door) && security) };
}

export function sendCard(door: Door, version: string, response: ServerResponse): void {
  const card = version === '1.0' || door.settings.only_v1 ? pureCard(door) : hybridCard(door);
  const headers = {
    etag: `"${createHash('sha256').update(JSON.stringify(card)).digest('hex').slice(0, 32)}"`,
    'cache-control': 'public, max-age=300',
    // The settings are read once, when the process starts.
    'last-modified': new Date(performance.timeOrigin).toUTCString(),
    vary: 'A2A-Version',
  };
  if (!sendIfUnchanged(response, headers)) sendJson(response, 200, card, headers);
}
