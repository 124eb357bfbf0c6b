// A stand-in on loopback for the two calls of Confluent's schema registry that Weir makes.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

export async function schemaRegistry(t: { after(close: () => void): void }) {
  const schemas: string[] = [];
  const subjects = new Map<string, unknown>();
  const server = createServer(async (request, response) => {
    const answer = (status: number, body: object) => response.writeHead(status).end(JSON.stringify(body));
    if (request.headers.authorization !== `Basic ${btoa('weir:open:sesame')}`)
      return answer(401, { message: 'Unauthorized' });
    const [, kind, name, id] = request.url!.split('/');
    const stored = schemas[Number(id) - 1];
    if (kind === 'schemas')
      return stored ? answer(200, { schema: stored }) : answer(404, { message: 'Schema not found' });
    const { schema } = (await json(request)) as { schema: string };
    subjects.set(name!, JSON.parse(schema));
    answer(200, { id: schemas.indexOf(schema) + 1 || schemas.push(schema) });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return {
    login: {
      url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
      username: 'weir',
      password: 'open:sesame',
    },
    subjects,
  };
}
