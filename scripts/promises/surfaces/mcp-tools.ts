import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { createServer } from '../../../services/mcp/src/server.ts';
import { shapeOfSchema, type JsonSchema } from '../shapes/json-schema.ts';
import { catalog, type Shape } from '../shapes/shape.ts';

/** The tools as a client is told of them. */
export async function mcpTools(): Promise<Shape> {
  const [near, far] = InMemoryTransport.createLinkedPair();
  const client = new Client({ name: 'contracts', version: '1' });
  await createServer(() => Promise.reject(new Error('Listing needs no mesh.')), undefined).connect(far);
  await client.connect(near);
  const { tools } = await client.listTools();
  await client.close();
  return catalog(
    tools.map(({ name, inputSchema, outputSchema = {} }) => [
      name,
      {
        types: ['function'],
        children: {
          '(1)': shapeOfSchema(inputSchema as JsonSchema),
          returns: shapeOfSchema(outputSchema as JsonSchema),
        },
      },
    ]),
  );
}
