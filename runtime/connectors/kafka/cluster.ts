import {
  type Broker,
  type Connection,
  ConnectionPool,
  FindCoordinatorKeyTypes,
  findCoordinatorV2,
  metadataV9,
  ResponseError,
} from '@platformatic/kafka';
import pRetry from 'p-retry';
import { KafkaError, refusal, translate } from './errors.ts';
import type { ConnectionSettings } from './options.ts';

export interface TopicPartition {
  readonly topic: string;
  readonly partition: number;
}

/** `id` is -1 while there is no leader. */
export interface Leader {
  readonly id: number;
  readonly epoch: number;
}

export const NO_LEADER: Leader = { id: -1, epoch: -1 };
export const REQUEST_TIMEOUT_MS = 30_000;

type Request<Response> = (connection: Connection) => Promise<Response>;

export function nameOf({ topic, partition }: TopicPartition): string {
  return `${topic} partition ${partition}`;
}

export function addressOf({ host, port }: Broker): string {
  return `${host}:${port}`;
}

function metadataOf(
  connection: Connection,
  topics: string[] | null,
  create: boolean,
): Promise<metadataV9.MetadataResponse> {
  return metadataV9.api.async(connection, topics, create).catch((error) => {
    // One partition without a leader makes the client reject the whole response.
    if (error instanceof ResponseError) return error.response as metadataV9.MetadataResponse;
    throw error;
  });
}

/** Connections to one Kafka cluster, and what is known of its leaders and coordinators. */
export class Cluster {
  readonly #settings: ConnectionSettings;
  readonly #createTopics: boolean;
  // A broker serves one request of a connection at a time, so small ones must not queue behind a long fetch.
  readonly #data: ConnectionPool;
  readonly #control: ConnectionPool;
  readonly #closing = new AbortController();
  readonly #leaders = new Map<string, Leader[]>();
  readonly #coordinators = new Map<string, Broker>();
  #brokers = new Map<number, Broker>();
  #failedContacts = 0;

  /** With `createTopics`, a broker that creates topics on demand may do so. */
  constructor(settings: ConnectionSettings, { createTopics }: { createTopics: boolean }) {
    const { sasl } = settings;
    const tls = settings.tlsFiles?.() ?? settings.tls;
    const options = { tls, sasl, connectTimeout: 10_000, requestTimeout: REQUEST_TIMEOUT_MS };
    this.#settings = settings;
    this.#createTopics = createTopics;
    this.#data = new ConnectionPool('weir', options);
    this.#control = new ConnectionPool('weir', options);
  }

  /** Aborted by `close`. */
  get signal(): AbortSignal {
    return this.#closing.signal;
  }

  /** By partition, as of the last look-up. */
  leaders(topic: string): readonly Leader[] {
    return this.#leaders.get(topic) ?? [];
  }

  leader({ topic, partition }: TopicPartition): Leader {
    return this.leaders(topic)[partition] ?? NO_LEADER;
  }

  /** Looks up the partitions and leaders of topics, and keeps them up to date whenever a request fails. */
  async describe(topics: readonly string[]): Promise<void> {
    await this.#repeat(`look up topic ${topics.join(', ')}`, () => this.#refresh(topics));
  }

  /** The names of the topics that the client may see, without Kafka's own. */
  async listTopics(): Promise<string[]> {
    const { topics } = await this.#repeat('list the topics', () =>
      this.askAny((connection) => metadataOf(connection, null, false)),
    );
    return topics.filter(({ isInternal }) => !isInternal).map(({ name }) => name);
  }

  /** Repeats `attempt` while its errors may pass. `action` completes the sentence "Cannot …". */
  retry<Result>(action: string, attempt: () => Promise<Result>): Promise<Result> {
    return this.#repeat(action, async (number) => {
      if (number > 1) await this.#refresh([...this.#leaders.keys()]);
      return attempt();
    });
  }

  /** The broker that leads a partition. */
  leaderBroker(partition: TopicPartition): Broker {
    const broker = this.#brokers.get(this.leader(partition).id);
    if (broker) return broker;
    const known = [...this.#brokers.values()].map(addressOf).join(', ');
    throw new KafkaError(`none of the brokers ${known} leads ${nameOf(partition)}`, { retriable: true });
  }

  /** For fetching and producing. */
  transfer<Response>(broker: Broker, request: Request<Response>): Promise<Response> {
    return this.#send(this.#data, broker, request);
  }

  ask<Response>(broker: Broker, request: Request<Response>): Promise<Response> {
    return this.#send(this.#control, broker, request);
  }

  /** Stays with one broker until it fails. */
  async askAny<Response>(request: (connection: Connection, broker: Broker) => Promise<Response>): Promise<Response> {
    const candidates = [...this.#settings.brokers, ...this.#brokers.values()];
    const turn = this.#failedContacts;
    const broker = candidates[turn % candidates.length]!;
    try {
      return await this.ask(broker, (connection) => request(connection, broker));
    } catch (error) {
      this.#failedContacts = turn + 1;
      throw error;
    }
  }

  async askCoordinator<Response>(
    type: 'GROUP' | 'TRANSACTION',
    id: string,
    request: Request<Response>,
  ): Promise<Response> {
    const key = `${type} ${id}`;
    const coordinator =
      this.#coordinators.get(key) ??
      (await this.askAny((connection) => findCoordinatorV2.api.async(connection, FindCoordinatorKeyTypes[type], [id])))
        .coordinators[0]!;
    this.#coordinators.delete(key);
    const response = await this.ask(coordinator, request);
    this.#coordinators.set(key, coordinator);
    return response;
  }

  async close(): Promise<void> {
    this.#closing.abort(new Error('The connection to Kafka is closed'));
    const pools = [this.#data, this.#control];
    const sockets = pools.flatMap((pool) => [...pool].map(([, connection]) => connection.socket));
    const closed = Promise.all(pools.map((pool) => pool.close()));
    // A silent broker would hold up an orderly close for ever.
    for (const socket of sockets) socket.destroy();
    await closed;
  }

  async #send<Response>(pool: ConnectionPool, broker: Broker, request: Request<Response>): Promise<Response> {
    try {
      return await request(await pool.get(broker));
    } catch (error) {
      throw error instanceof KafkaError ? error : translate(addressOf(broker), error);
    }
  }

  async #repeat<Result>(action: string, attempt: (number: number) => Promise<Result>): Promise<Result> {
    const { retryFor } = this.#settings;
    try {
      return await pRetry(attempt, {
        retries: Number.POSITIVE_INFINITY,
        maxRetryTime: retryFor,
        minTimeout: 10,
        maxTimeout: 1000,
        signal: this.signal,
        shouldRetry: ({ error }) => error instanceof KafkaError && error.retriable,
      });
    } catch (error) {
      if (!(error instanceof KafkaError)) throw error;
      const patience = error.retriable ? ` after trying for ${retryFor / 1000} s` : '';
      throw new KafkaError(`Cannot ${action}${patience}: Kafka ${error.message}`, {
        code: error.code,
        retriable: false,
        cause: error,
      });
    }
  }

  async #refresh(topics: readonly string[]): Promise<void> {
    await this.askAny(async (connection, broker) => {
      const metadata = await metadataOf(connection, [...topics], this.#createTopics);
      this.#brokers = new Map(metadata.brokers.map((known) => [known.nodeId, known]));
      for (const { errorCode, name, partitions } of metadata.topics) {
        if (errorCode !== 0) throw refusal(addressOf(broker), errorCode);
        // Partitions never go away, so a broker that knows of fewer is behind.
        const leaders = [...this.leaders(name)];
        for (const { partitionIndex, leaderId, leaderEpoch } of partitions) {
          leaders[partitionIndex] = { id: leaderId, epoch: leaderEpoch };
        }
        this.#leaders.set(name, leaders);
      }
    });
  }
}

/** Groups partitions as requests list them. */
export function byTopic<Partition extends TopicPartition, Entry>(
  partitions: readonly Partition[],
  entry: (partition: Partition) => Entry,
): { name: string; partitions: Entry[] }[] {
  const groups = Map.groupBy(partitions, ({ topic }) => topic);
  return [...groups].map(([name, members]) => ({ name, partitions: members.map(entry) }));
}
