// Stands in an orchestrator's place, and does nothing but store each request before it replies.
import { connectBus, listen } from '@agent-cpr/bus';
import { jobSubjects } from '@agent-cpr/calls';
import { loadConfig } from '@agent-cpr/config';
import { Streams } from '../../../services/orchestrator/src/store/streams.ts';

const connection = await connectBus((await loadConfig({ service: 'orchestrator' })).nats, { label: 'one write' });
const store = await Streams.open(connection);
await store.ensure(1);
let count = 0;
listen(connection, jobSubjects.call('send-task', '*'), ({ data, reply = '' }) => {
  const stored = store.put(`store.mail.${count++}`, Buffer.from(data).toString());
  void stored.then(() => connection.publish(reply, '{"ok":true,"result":{}}'));
});
