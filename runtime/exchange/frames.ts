/** A frame is its payload's length (4 bytes), a type (1 byte), an edge (2 bytes) and the payload. */

export const FRAME = { hello: 0, batch: 1, barrier: 2, acknowledgement: 3 } as const;
const HEADER = 7;
const EMPTY = Buffer.alloc(0);

export interface Frame {
  type: number;
  edge: number;
  payload: Buffer;
}

export function encodeFrame(type: number, edge: number, payload: Buffer = EMPTY): Buffer {
  const frame = Buffer.allocUnsafe(HEADER + payload.length);
  frame.writeUInt32BE(payload.length, 0);
  frame.writeUInt8(type, 4);
  frame.writeUInt16BE(edge, 5);
  frame.set(payload, HEADER);
  return frame;
}

export class FrameDecoder {
  /** A longer frame is refused before it is buffered. */
  mostBytes: number;
  private chunks: Buffer[] = [];
  private buffered = 0;
  private needed = HEADER;

  constructor(mostBytes: number) {
    this.mostBytes = mostBytes;
  }

  /** The frames that this chunk completes. */
  *push(chunk: Buffer): Generator<Frame> {
    this.chunks.push(chunk);
    this.buffered += chunk.length;
    if (this.buffered < this.needed) return;
    let rest = this.chunks.length === 1 ? chunk : Buffer.concat(this.chunks);
    for (;;) {
      const length = rest.length < HEADER ? 0 : rest.readUInt32BE(0);
      if (length > this.mostBytes)
        throw new RangeError(`a frame of ${length} bytes is over the limit of ${this.mostBytes}`);
      this.needed = HEADER + length;
      if (rest.length < this.needed) break;
      yield { type: rest[4]!, edge: rest.readUInt16BE(5), payload: rest.subarray(HEADER, this.needed) };
      rest = rest.subarray(this.needed);
    }
    this.chunks = rest.length > 0 ? [rest] : [];
    this.buffered = rest.length;
  }
}
