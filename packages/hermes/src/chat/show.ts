import { createHmac, randomUUID } from 'node:crypto';
import { withDeadline, type Environment } from '@agent-cpr/proc';
import { messageOf } from '@agent-cpr/protocol';
import { expandReferences, gatewayVariables } from '../config/dotenv.ts';
import { listenerOf, telegramBot } from '../config/platforms.ts';
import { mappingAt, textOf, type HermesConfig } from '../config/tree.ts';
import type { Chat } from '../sessions/latest-chat.ts';
import { askJson } from './http.ts';
import { chatName } from './owner-chat.ts';
import { sendThroughHermes, withoutMediaTags } from './send.ts';

const ROUTE = 'agent-cpr';
const WEBHOOK_WAIT_MS = 30_000;

export interface Place {
  home: string;
  bin: string | undefined;
  config: HermesConfig;
  env: Environment;
  chat: Chat;
}

/** A way into a chat that calls no model, or why there is none. */
export type ShowRoute =
  { kind: 'webhook'; url: string; secret: string } | { kind: 'send' } | { kind: 'none'; why: string };

/** The webhook comes first: `hermes send` is slow, and also adds the text to the session as the agent's own words. */
export function showRouteOf({ bin, config, env, chat }: Place): ShowRoute {
  const listener = listenerOf(config, env, 'webhook');
  const route = mappingAt(listener?.extra, 'routes', ROUTE);
  const target = mappingAt(route, 'deliver_extra');
  const secret = expandReferences(textOf(route.secret), gatewayVariables(config, env)) || listener?.secret;
  const routed = { platform: textOf(route.deliver), chat: textOf(target.chat_id), thread: textOf(target.thread_id) };
  // Without deliver_only, the route would hand a peer's text to the model.
  const isFit = route.deliver_only === true && route.prompt === '{text}' && chatName(routed) === chatName(chat);
  if (listener?.address && secret && isFit)
    return { kind: 'webhook', url: `${listener.address.origin}/webhooks/${ROUTE}`, secret };
  if (bin === undefined) return { kind: 'none', why: 'There is no hermes program to send with.' };
  if (chat.platform === 'telegram' && telegramBot(config, env)?.apiUrl)
    return { kind: 'none', why: "`hermes send` ignores Telegram's base_url." };
  return { kind: 'send' };
}

export function howToAddRoute({ platform, chat, thread }: Chat): string {
  const target = `chat_id: ${JSON.stringify(chat)}${thread ? `, thread_id: ${JSON.stringify(thread)}` : ''}`;
  const route = `{secret: <SECRET>, deliver_only: true, prompt: "{text}", deliver: ${platform}, deliver_extra: {${target}}}`;
  return `Under platforms in Hermes' config.yaml, add \`webhook: {enabled: true, extra: {host: 127.0.0.1, routes: {${ROUTE}: ${route}}}}\`, or only the route if a webhook block is there. Then restart the gateway.`;
}

/** Returns why the text was not shown, or undefined once Hermes says that it was. */
export async function showInChat(place: Place, text: string, signal: AbortSignal): Promise<string | undefined> {
  const route = showRouteOf(place);
  if (route.kind === 'none') return route.why;
  if (route.kind === 'send')
    return (await sendThroughHermes(place, { to: chatName(place.chat), text }, { env: place.env, signal })).reason;
  const body = JSON.stringify({ text: withoutMediaTags(text) });
  const headers = {
    'x-webhook-signature': createHmac('sha256', route.secret).update(body).digest('hex'),
    'x-request-id': randomUUID(),
  };
  try {
    const reply = await askJson(route.url, { headers, body, signal: withDeadline(signal, WEBHOOK_WAIT_MS) });
    return reply.body.status === 'delivered' ? undefined : `The webhook route ${ROUTE} answered HTTP ${reply.status}.`;
  } catch (error) {
    return `The webhook route ${ROUTE} does not answer: ${messageOf(error)}.`;
  }
}
