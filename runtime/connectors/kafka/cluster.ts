import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Broker,
  type Connection,
  ConnectionPool,
  FindCoordinatorKeyTypes,
  findCoordinatorV2,
  metadataV10,
  ResponseError,
} from '@platformatic/kafka';
import pRetry from 'p-retry';
import { KafkaError, refusal, translate } from './errors.ts';
import type { ConnectionSettings } from './options.ts';
import type { TopicIdentity } from './position.ts';

export interface TopicPartition {
  readonly topic: string;
  readonly partition: number;
}

/** `id` is -1 while there is no leader. It stays the same object until the leader, its epoch or the topic changes. */
export interface Leader {
  readonly id: number;
  readonly epoch: number;
}

const NO_LEADER: Leader = { id: -1, epoch: -1 };
export const REQUEST_TIMEOUT_MS = 30_000;
/** After this many attempts, the broker that is asked for leaders may itself be cut off from the news. */
const TRUSTING_ATTEMPTS = 5;

export type Answer = { throttleTimeMs: number };
type Request<Response extends Answer> = (connection: Connection) => Promise<Response>;

export function nameOf({ topic, partition }: TopicPartition): string {
  return `${topic} partition ${partition}`;
}

export function topicsOf(partitions: readonly TopicPartition[]): string {
  return [...new Set(partitions.map(({ topic }) => topic))].join(', ');
}

export function addressOf({ host, port }: Broker): string {
  return `${host}:${port}`;
}

function metadataOf(
  connection: Connection,
  topics: string[] | null,
  create: boolean,
): Promise<metadataV10.MetadataResponse> {
  return metadataV10.api.async(connection, topics, create).catch((error) => {
    // One partition without a leader makes the client reject the whole response.
    if (error instanceof ResponseError) return error.response as metadataV10.MetadataResponse;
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
  readonly #topics = new Map<string, { identity: TopicIdentity; leaders: Leader[] }>();
  /** A broker reads nothing from a connection that is over its quota, so a request sent early could time out. */
  readonly #mutedUntil = new WeakMap<Connection, number>();
  readonly #coordinators = new Map<string, Broker>();
  #brokers = new Map<number, Broker>();
  #contact = 0;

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
    return this.#topics.get(topic)?.leaders ?? [];
  }

  /** Of a topic that has been described. */
  identity(topic: string): TopicIdentity {
    return this.#topics.get(topic)!.identity;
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
    return topics.filter(({ isInternal }) => !isInternal).map(({ name }) => name!);
  }

  /** Repeats `attempt` while its errors may pass. `action` completes the sentence "Cannot …". */
  retry<Result>(action: string, attempt: () => Promise<Result>): Promise<Result> {
    return this.#repeat(action, async (number) => {
      if (number > TRUSTING_ATTEMPTS) this.#contact++;
      if (number > 1) await this.#refresh([...this.#topics.keys()]);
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
  transfer<Response extends Answer>(broker: Broker, request: Request<Response>): Promise<Response> {
    return this.#send(this.#data, broker, request);
  }

  ask<Response extends Answer>(broker: Broker, request: Request<Response>): Promise<Response> {
    return this.#send(this.#control, broker, request);
  }

  /** Stays with one broker until it fails. */
  async askAny<Response extends Answer>(
    request: (connection: Connection, broker: Broker) => Promise<Response>,
  ): Promise<Response> {
    const candidates = [...this.#settings.brokers, ...this.#brokers.values()];
    const turn = this.#contact;
    const broker = candidates[turn % candidates.length]!;
    try {
      return await this.ask(broker, (connection) => request(connection, broker));
    } catch (error) {
      this.#contact = turn + 1;
      throw error;
    }
  }

  async askCoordinator<Response extends Answer>(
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

  async #send<Response extends Answer>(
    pool: ConnectionPool,
    broker: Broker,
    request: Request<Response>,
  ): Promise<Response> {
    try {
      const connection = await pool.get(broker);
      const mutedMs = (this.#mutedUntil.get(connection) ?? 0) - performance.now();
      if (mutedMs > 0) await sleep(mutedMs, undefined, { signal: this.signal });
      const response = await request(connection);
      if (response.throttleTimeMs > 0) this.#mutedUntil.set(connection, performance.now() + response.throttleTimeMs);
      return response;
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
      for (const { errorCode, name, topicId, partitions } of metadata.topics) {
        if (errorCode !== 0) throw refusal(addressOf(broker), errorCode, `topic ${name}`);
        const known = this.#topics.get(name!);
        // Partitions never go away and epochs never fall, so a broker that says otherwise of the same topic is behind.
        const leaders = known?.identity.topicId === topicId ? [...known.leaders] : [];
        for (const { partitionIndex, leaderId: id, leaderEpoch: epoch } of partitions) {
          const last = leaders[partitionIndex];
          if (!last || epoch > last.epoch || (epoch === last.epoch && id !== last.id))
            leaders[partitionIndex] = { id, epoch };
        }
        this.#topics.set(name!, { identity: { clusterId: metadata.clusterId ?? '', topicId }, leaders });
      }
      return metadata;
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
