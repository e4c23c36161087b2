// The least that a responder on the official client can do: it sends each request back unread.
import { connect } from '@nats-io/transport-node';

const [servers, subject] = process.argv.slice(2);
const connection = await connect({ servers });
connection.subscribe(subject, { callback: (_error, message) => message.respond(message.data) });
