import { createHmac, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { BARRIER, type Delivery, type Transport, type TransportListener } from '../dataflow/transport.ts';
import { encodeFrame, FRAME, type Frame, FrameDecoder } from './frames.ts';

const MOST_FRAME_BYTES = 512 * 1024 * 1024;
const PROOF_BYTES = 32;
const CONNECT_TIMEOUT_MS = 30_000;

export interface PeerAddress {
  host: string;
  port: number;
}

export interface PeerGroup {
  workerIndex: number;
  /** By worker. */
  addresses: PeerAddress[];
  token: string;
  /** Names the revision, deployment and epoch. A peer of any other is refused. */
  membership: string;
}

/** One TCP connection to each other worker. It is always read, since credits already bound what can arrive. */
export class Peers implements Transport {
  private readonly server = createServer({ noDelay: true }, (socket) => this.accept(socket));
  private readonly sockets: (Socket | undefined)[] = [];
  private readonly allConnected = Promise.withResolvers<void>();
  private readonly onLost: (error: Error) => void;
  private joined: { group: PeerGroup; listener: TransportListener } | undefined;

  constructor(onLost: (error: Error) => void) {
    this.onLost = onLost;
  }

  async listen(host: string): Promise<PeerAddress> {
    await once(this.server.listen(0, host), 'listening');
    return { host, port: (this.server.address() as AddressInfo).port };
  }

  /** Lets the group's workers in. All must have joined before any calls `connect`. */
  join(group: PeerGroup, listener: TransportListener): void {
    this.joined = { group, listener };
  }

  async connect(): Promise<void> {
    const { workerIndex, addresses } = this.joined!.group;
    addresses.slice(0, workerIndex).forEach((address, worker) => {
      const socket = connect({ ...address, noDelay: true }, () => this.register(worker, socket));
      socket.write(encodeFrame(FRAME.hello, workerIndex, this.proof(workerIndex)));
      this.read(socket, worker);
    });
    if (addresses.length === 1) this.allConnected.resolve();
    const timeout = setTimeout(() => {
      const missing = [...addresses.keys()].filter((worker) => worker !== workerIndex && !this.sockets[worker]);
      this.allConnected.reject(new Error(`worker ${workerIndex} has no connection with worker ${missing.join(', ')}`));
    }, CONNECT_TIMEOUT_MS);
    await this.allConnected.promise.finally(() => clearTimeout(timeout));
    this.server.close();
  }

  send(worker: number, edge: number, delivery: Delivery): void {
    const frame =
      delivery === BARRIER ? encodeFrame(FRAME.barrier, edge) : encodeFrame(FRAME.batch, edge, delivery as Buffer);
    this.sockets[worker]!.write(frame);
  }

  acknowledge(worker: number, edge: number): void {
    this.sockets[worker]!.write(encodeFrame(FRAME.acknowledgement, edge));
  }

  close(): void {
    this.server.close();
    for (const socket of this.sockets) socket?.destroy();
  }

  private proof(worker: number): Buffer {
    const { token, membership } = this.joined!.group;
    return createHmac('sha256', token).update(`${membership} ${worker}`).digest();
  }

  private accept(socket: Socket): void {
    socket.setTimeout(CONNECT_TIMEOUT_MS, () => socket.destroy());
    this.read(socket, undefined);
  }

  private isMember({ type, edge: worker, payload }: Frame): boolean {
    if (this.joined === undefined || type !== FRAME.hello || payload.length !== PROOF_BYTES) return false;
    return this.sockets[worker] === undefined && timingSafeEqual(payload, this.proof(worker));
  }

  private register(worker: number, socket: Socket): void {
    socket.setTimeout(0).setKeepAlive(true, 5000);
    this.sockets[worker] = socket;
    if (this.sockets.filter(Boolean).length === this.joined!.group.addresses.length - 1) this.allConnected.resolve();
  }

  /** An accepted socket's worker is unknown until its first frame. */
  private read(socket: Socket, dialled: number | undefined): void {
    const decoder = new FrameDecoder(dialled === undefined ? PROOF_BYTES : MOST_FRAME_BYTES);
    let worker = dialled;
    let cause = 'it was closed';
    socket.on('data', (chunk: Buffer) => {
      try {
        for (const frame of decoder.push(chunk)) {
          if (worker !== undefined) {
            this.deliver(worker, frame);
            continue;
          }
          if (!this.isMember(frame)) throw new Error('not a member');
          worker = frame.edge;
          decoder.mostBytes = MOST_FRAME_BYTES;
          this.register(worker, socket);
        }
      } catch (error) {
        socket.destroy(error as Error);
      }
    });
    socket.on('error', (error) => {
      cause = error.message;
    });
    socket.on('close', () => {
      if (worker !== undefined) this.onLost(new Error(`lost the connection to worker ${worker}: ${cause}`));
    });
  }

  private deliver(worker: number, { type, edge, payload }: Frame): void {
    const { listener } = this.joined!;
    if (type === FRAME.acknowledgement) listener.acknowledged(worker, edge);
    else listener.receive(worker, edge, type === FRAME.barrier ? BARRIER : payload);
  }
}
