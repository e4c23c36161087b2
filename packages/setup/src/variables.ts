import type { NatsSettings, Variables } from '@agent-cpr/config';

export const LOGIN_VARIABLES = /^NATS_(CREDS|NKEY|USER|PASSWORD|TOKEN|CA|CERT|KEY)$/;

/** A NATS login as the variables that hand it to another process. */
export function loginVariables(nats: NatsSettings): Variables {
  return definedOnly({
    NATS_CREDS: nats.creds,
    NATS_NKEY: nats.nkey,
    NATS_USER: nats.user,
    NATS_PASSWORD: nats.password,
    NATS_TOKEN: nats.token,
    NATS_CA: nats.ca,
    NATS_CERT: nats.cert,
    NATS_KEY: nats.key,
  });
}

export function definedOnly(record: Record<string, string | undefined>): Record<string, string> {
  return Object.fromEntries(Object.entries(record).flatMap(([name, value]) => (value ? [[name, value]] : [])));
}
