/** What a run has to itself: a scratch folder, a copy of the build, Kafka and MinIO. */
import { cp, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { type KafkaBroker, startKafka } from '../services/kafka.ts';
import { type MinioServer, startMinio } from '../services/minio.ts';
import { Backends, BUCKET } from './backends.ts';
import { createTopics } from './topics.ts';

const REPOSITORY = join(import.meta.dirname, '../..');

export class Site extends Backends {
  readonly folder: string;
  readonly #minio: MinioServer;
  #kafka: KafkaBroker;

  static async start(folder: string, host: string): Promise<Site> {
    for (const part of ['dist', 'package.json'])
      await cp(join(REPOSITORY, part), join(folder, 'weir', part), { recursive: true });
    await symlink(join(REPOSITORY, 'node_modules'), join(folder, 'weir/node_modules'));
    const [kafka, minio] = await Promise.all([
      launchKafka(folder, host),
      startMinio({ host, directory: join(folder, 'minio') }),
    ]);
    await Promise.all([createTopics(kafka.brokers), minio.createBucket(BUCKET)]);
    return new Site(folder, kafka, minio);
  }

  private constructor(folder: string, kafka: KafkaBroker, minio: MinioServer) {
    super({ brokers: kafka.brokers, minio });
    this.folder = folder;
    this.#kafka = kafka;
    this.#minio = minio;
  }

  get build(): string {
    return join(this.folder, 'weir/dist');
  }

  /** With SIGKILL. */
  async restartBroker(): Promise<void> {
    const { hostname, port } = new URL(`kafka://${this.brokers}`);
    await this.#kafka.stop();
    this.#kafka = await launchKafka(this.folder, hostname, Number(port));
  }

  async stop(): Promise<void> {
    await Promise.all([this.#kafka.stop(), this.#minio.stop()]);
  }
}

function launchKafka(folder: string, host: string, port?: number): Promise<KafkaBroker> {
  const properties = { 'transaction.abort.timed.out.transaction.cleanup.interval.ms': 1000 };
  return startKafka({ host, port, directory: join(folder, 'kafka'), properties });
}
