import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

export interface SlowLink {
  endpoint: string;
  /** For each write that begins from now on. */
  delayMs: number;
  /** While it is set, writes wait without an answer. */
  hangs: boolean;
  close(): void;
}

/** A proxy on loopback in front of an object store. */
export async function slowLinkTo(target: string): Promise<SlowLink> {
  const server = createServer(async (incoming, outgoing) => {
    const { method, url, headers } = incoming;
    const body = await buffer(incoming).catch(() => undefined);
    if (method === 'PUT') await sleep(link.delayMs);
    while (method === 'PUT' && link.hangs && server.listening) await sleep(50);
    request(target, { method, path: url, headers }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode!, answer.headers)),
    )
      .on('error', () => outgoing.destroy())
      .end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const link: SlowLink = {
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    delayMs: 0,
    hangs: false,
    close: () => server.close().closeAllConnections(),
  };
  return link;
}
