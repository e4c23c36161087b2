import { connectBus, type ConnectOptions, type NatsConnection } from '@agent-cpr/bus';
import { callerSettings, OPERATOR, type Config } from '@agent-cpr/config';

/** Connects with the login that `cpr` sends with, for as long as `work` takes. */
export async function asCaller<Value>(
  config: Config,
  options: ConnectOptions,
  work: (connection: NatsConnection, sender: string) => Promise<Value>,
): Promise<Value> {
  const login = callerSettings(config);
  const connection = await connectBus(login, options);
  return work(connection, login.sender ?? OPERATOR).finally(() => connection.close());
}
