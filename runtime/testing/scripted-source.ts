import { copyValue } from '../codec/plain-data.ts';
import type { RowKind, Source, SourceBatch, SourceReader } from '../sdk/connector.ts';

/** Records and the watermark that follows them. */
interface Entry {
  records: unknown[];
  kind: RowKind;
  watermark?: number;
}

type Position = [entry: number, record: number];

/** Stands in for a source. It keeps all that it was given, so that a restored job reads on from its checkpoint. */
export class ScriptedSource implements Source<unknown, Position> {
  readonly kind = 'script';
  /** While it is set, the source says that more is on its way, as a topic with a backlog does. */
  behind = false;
  private readonly entries: Entry[] = [];
  private ended = false;
  /** Of each reader that waits for news. */
  private readonly waiting = new Set<() => void>();
  private readers = 0;
  private held = true;

  /** Whether every open reader has passed on all that there is. */
  get isRead(): boolean {
    return this.waiting.size === this.readers;
  }

  add(entry: Entry): void {
    this.entries.push(entry);
    this.notify();
  }

  end(): void {
    this.ended = true;
    this.notify();
  }

  /** Gives a new epoch's readers nothing until `release`, so that no record races the other workers' start. */
  hold(): void {
    this.waiting.clear();
    this.readers = 0;
    this.held = true;
  }

  release(): void {
    this.held = false;
    this.notify();
  }

  notify(): void {
    for (const wake of this.waiting) wake();
    this.waiting.clear();
  }

  async open(context: Parameters<Source<unknown, Position>['open']>[0]): Promise<SourceReader<unknown, Position>> {
    let [entry, skip] = context.restored?.get('script') ?? [0, 0];
    const owner = context.workerIndex === 0;
    let first = true;
    const hasRecords = (): boolean => !this.held && owner && entry < this.entries.length;
    const hasEnded = (): boolean => !this.held && this.ended && !hasRecords();
    const nextBatch = (): SourceBatch<unknown, Position> => {
      const [at, from] = [entry, skip];
      const { records = [], kind = '+I', watermark } = hasRecords() ? this.entries[at]! : {};
      if (hasRecords()) [entry, skip] = [at + 1, 0];
      return {
        split: 'script',
        records: records.slice(from).map((record) => copyValue(record, (instance) => instance)),
        kinds: records.map(() => kind),
        watermark,
        position: [entry, skip],
        status: this.behind || entry < this.entries.length ? 'behind' : 'caughtUp',
        positionAfter: (index) => [at, from + index + 1],
        locate: (index) => `record ${from + index + 1} of the input that was sent`,
      };
    };
    this.readers++;
    return {
      read: async () => {
        if (!first && !hasRecords() && !hasEnded()) await new Promise<void>((wake) => this.waiting.add(wake));
        first = false;
        if (hasEnded()) return undefined;
        return owner ? [nextBatch()] : [];
      },
    };
  }
}
