/** Stands between the job and MinIO. It misbehaves on request, and tells which ledger records it has let through. */
import { EventEmitter, once } from 'node:events';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface Call {
  /** Resolves once MinIO has answered. */
  forward(): Promise<void>;
  /** Passes MinIO's answer on. */
  reply(): void;
  refuse(status: number, code: string): void;
  hangUp(): void;
}

export interface LedgerRecord {
  event: string;
  job: { epoch: number; takeOvers: number; status: string; uncommitted?: object };
}

export async function passOn(call: Call): Promise<void> {
  await call.forward();
  call.reply();
}

async function bodyOf(message: IncomingMessage): Promise<Buffer> {
  return Buffer.concat(await message.toArray());
}

/** Emits `record` when MinIO has stored one, and before its writer knows. */
export class StorageProxy extends EventEmitter<{ record: [LedgerRecord] }> {
  /** The faults in force. They take the calls in turn. */
  readonly faults: ((call: Call) => Promise<void>)[] = [];
  readonly #upstream: string;
  #calls = 0;

  constructor(upstream: string) {
    super();
    this.#upstream = upstream;
  }

  /** Gives its endpoint. */
  async listen(host: string): Promise<string> {
    const server = createServer(
      (incoming, response) => void this.#serve(incoming, response).catch(() => response.destroy()),
    );
    await once(server.listen(0, host), 'listening');
    return `http://${host}:${(server.address() as AddressInfo).port}`;
  }

  /** A call that has been received is carried out even if its sender has died since, as a late packet would be. */
  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, headers, url: path } = incoming;
    const body = await bodyOf(incoming);
    let answer: IncomingMessage;
    let answerBody: Buffer;
    const handle = this.faults[this.#calls++ % this.faults.length] ?? passOn;
    await handle({
      forward: async () => {
        [answer] = await once(request(this.#upstream, { method, headers, path }).end(body), 'response');
        answerBody = await bodyOf(answer);
        if (method === 'PUT' && path!.includes('/ledger/') && answer.statusCode === 200)
          this.emit('record', JSON.parse(body.toString().split('\n')[1]!));
      },
      reply: () => response.writeHead(answer.statusCode!, answer.headers).end(answerBody),
      refuse: (status, code) => response.writeHead(status).end(`<Error><Code>${code}</Code></Error>`),
      hangUp: () => response.destroy(),
    });
  }
}
