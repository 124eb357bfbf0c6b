import type { Key } from '../codec/key-codec.ts';
import type { Edge, Graph, Outlet, Routing, StepNode } from '../dataflow/graph.ts';
import { lookupSteps } from '../steps/lookup.ts';
import { type HandlerName, type ProcessSetup, processOperator } from '../steps/process.ts';
import { filterOperator, flatMapOperator, mapOperator } from '../steps/stateless.ts';
import { windowSteps } from '../steps/windows/index.ts';
import type { Json, Sink } from './connector.ts';
import type {
  IntervalJoinOptions,
  Joined,
  JoinOptions,
  JoinType,
  LatestJoinOptions,
  TemporalJoinOptions,
} from './join-options.ts';
import { intervalJoin, type JoinStep, latestJoin, regularJoin, temporalJoin } from './join-steps.ts';
import { type LookupOptions, planLookup } from './lookup.ts';
import { checkFunction, checkName } from './options.ts';
import type { BroadcastHandler, ConnectedHandlers, Handlers, KeyedHandlers, StepInfo } from './process.ts';
import type { KeyedStates, OperatorStates } from './state.ts';
import { type WindowedStream, type WindowOptions, type Windows, windowPlanner } from './windows.ts';

const FORWARD: Routing = { type: 'forward' };
const WINDOW_BOUND = { bounded: true, why: 'it keeps only the open windows, and the watermark closes them' };

/** Records on their way to a step, and how they are to reach its workers. */
export class Feed {
  /** @internal */
  readonly graph: Graph;
  /** @internal */
  readonly outlets: readonly Outlet[];
  /** @internal */
  readonly routing: Routing;

  constructor(graph: Graph, outlets: readonly Outlet[], routing: Routing = FORWARD) {
    this.graph = graph;
    this.outlets = outlets;
    this.routing = routing;
  }
}

/** Adds a step whose ports are the feeds, in order. */
export function addStep<Out>(feeds: readonly Feed[], step: Omit<StepNode, 'type' | 'inputs'>): Stream<Out> {
  if ('uid' in step) checkName('the first argument of a stateful step, its uid,', step.uid);
  const { graph } = feeds[0]!;
  return new Stream(graph, [{ node: graph.add({ ...step, type: 'step', inputs: edgesOf(feeds) }) }]);
}

function edgesOf(feeds: readonly Feed[]): Edge[] {
  return feeds.flatMap(({ outlets, routing }, port) => outlets.map((from) => ({ from, routing, port })));
}

function addProcess<Out>(feeds: readonly Feed[], uid: string, setup: ProcessSetup, ports: HandlerName[]): Stream<Out> {
  checkName('the first argument of process(), its uid,', uid);
  checkFunction(`the second argument of process('${uid}')`, setup);
  const keyed = feeds[0]!.routing.type === 'keyed';
  return addStep(feeds, { uid, name: uid, create: (step) => processOperator(step, setup, ports, keyed) });
}

export function addJoin<Out>(uid: string, left: Feed, right: Feed, describe: () => JoinStep): Stream<Out> {
  checkName('the first argument of a join, its uid,', uid);
  if (!(right instanceof KeyedStream)) throw new TypeError(`join "${uid}": call keyBy on the right stream too`);
  return addStep([left, right], { uid, name: uid, ...describe() });
}

export class Stream<T> extends Feed {
  map<Out>(transform: (record: T) => Out): Stream<Out> {
    checkFunction('the argument of map', transform);
    return addStep([this], { name: 'map', create: ({ output }) => mapOperator(transform, output) });
  }

  filter<Kept extends T>(keep: (record: T) => record is Kept): Stream<Kept>;
  filter(keep: (record: T) => unknown): Stream<T>;
  filter(keep: (record: T) => unknown): Stream<T> {
    checkFunction('the argument of filter', keep);
    return addStep([this], {
      name: 'filter',
      passesThrough: true,
      create: ({ output }) => filterOperator(keep, output),
    });
  }

  flatMap<Out>(expand: (record: T) => Iterable<Out>): Stream<Out> {
    checkFunction('the argument of flatMap', expand);
    return addStep([this], { name: 'flatMap', create: ({ output }) => flatMapOperator(expand, output) });
  }

  /** Joins each record with a value from another system. Calls overlap, and records and watermarks keep their order. */
  lookup<K extends Key, V, Out>(uid: string, options: LookupOptions<T, K, V, Out>): Stream<Out> {
    const { starter, joiner } = lookupSteps(planLookup(uid, options));
    return addStep([addStep([this], starter)], joiner);
  }

  /** The records of all these streams, in no particular order between them. */
  union<Other = T>(...others: Stream<Other>[]): Stream<T | Other> {
    if (!others.every((other) => other instanceof Stream)) throw new TypeError('union takes streams without a key');
    return new Stream(
      this.graph,
      [this, ...others].flatMap((stream) => stream.outlets),
    );
  }

  /** Sends all records with the same key to the same worker. Records must be plain data from here on. */
  keyBy<K extends Key>(keyOf: (record: T) => K): KeyedStream<K, T> {
    checkFunction('the argument of keyBy', keyOf);
    return new KeyedStream(this.graph, this.outlets, { type: 'keyed', keyOf });
  }

  /** Sends every record to every worker of the step that it is connected to. */
  broadcast(): BroadcastStream<T> {
    return new BroadcastStream(this.graph, this.outlets, { type: 'broadcast' });
  }

  /** A step without a key, which can have operator state. */
  process<Out>(uid: string, setup: (state: OperatorStates, step: StepInfo) => Handlers<T, Out>): Stream<Out> {
    return addProcess([this], uid, setup, ['onRecord']);
  }

  connect<Rule>(rules: BroadcastStream<Rule>): WithBroadcast<T, Rule> {
    if (!(rules instanceof BroadcastStream)) throw new TypeError('a stream without a key connects only to a broadcast');
    return { process: (uid, setup) => addProcess([this, rules], uid, setup, ['onRecord', 'onBroadcast']) };
  }

  /** What the step that produces this stream emits under `tag`. */
  sideOutput<Side>(tag: string): Stream<Side> {
    checkName('the tag of a side output', tag);
    return new Stream(
      this.graph,
      this.outlets.map(({ node }) => ({ node, tag })),
    );
  }

  /** Gives the step that produces this stream a name for messages and metrics. Its state stays with its uid. */
  named(name: string): this {
    checkName('a name', name);
    for (const { node } of this.outlets) node.name = name;
    return this;
  }

  sink<Transaction extends Json>(uid: string, sink: Sink<T, Transaction>): void;
  sink(uid: string, sink: Sink<T>): void {
    checkName('the first argument of sink(), its uid,', uid);
    checkFunction(`sink "${uid}": the connector's open`, sink?.open);
    this.graph.add({ type: 'sink', uid, name: uid, inputs: edgesOf([this]), sink });
  }
}

export class BroadcastStream<T> extends Feed {
  declare private readonly record: T;
}

type KeyedSetup<H> = (state: KeyedStates & OperatorStates, step: StepInfo) => H;

export interface WithBroadcast<T, Rule> {
  process<Out>(
    uid: string,
    setup: (state: OperatorStates, step: StepInfo) => Handlers<T, Out> & BroadcastHandler<Rule, Out>,
  ): Stream<Out>;
}

export interface KeyedWithBroadcast<K, T, Rule> {
  process<Out>(uid: string, setup: KeyedSetup<KeyedHandlers<K, T, Out> & BroadcastHandler<Rule, Out>>): Stream<Out>;
}

export interface ConnectedStreams<K, Left, Right> {
  process<Out>(uid: string, setup: KeyedSetup<ConnectedHandlers<K, Left, Right, Out>>): Stream<Out>;
}

export class KeyedStream<K extends Key, T> extends Feed {
  /** `setup` runs once on each worker. It declares the step's states and returns its handlers. */
  process<Out>(uid: string, setup: KeyedSetup<KeyedHandlers<K, T, Out>>): Stream<Out> {
    return addProcess([this], uid, setup, ['onRecord']);
  }

  /** Joins two changelogs, and revises its results as they change. It keeps every row until it is deleted or expires. */
  join<Right, Type extends JoinType = 'inner', Out = Joined<T, Right, Type>>(
    uid: string,
    right: KeyedStream<K, Right>,
    options: JoinOptions<T, Right, Type, Out> = {},
  ): Stream<Out> {
    return addJoin(uid, this, right, () => regularJoin(uid, options));
  }

  /** Joins inserts whose event times are close. The watermark frees them. */
  intervalJoin<Right, Type extends JoinType = 'inner', Out = Joined<T, Right, Type>>(
    uid: string,
    right: KeyedStream<K, Right>,
    options: IntervalJoinOptions<T, Right, Type, Out>,
  ): Stream<Out> {
    return addJoin(uid, this, right, () => intervalJoin(uid, options));
  }

  /** Joins each row with the version that the table `right` had at the row's event time. */
  temporalJoin<Right, Type extends 'inner' | 'left' = 'inner', Out = Joined<T, Right, Type>>(
    uid: string,
    right: KeyedStream<K, Right>,
    options: TemporalJoinOptions<T, Right, Type, Out> = {},
  ): Stream<Out> {
    return addJoin(uid, this, right, () => temporalJoin(uid, options));
  }

  /** Joins each row with the latest version in the table `right`, once that has loaded. It keeps only the table. */
  latestJoin<Right, Type extends 'inner' | 'left' = 'inner', Out = Joined<T, Right, Type>>(
    uid: string,
    right: KeyedStream<K, Right>,
    options: LatestJoinOptions<T, Right, Type, Out> = {},
  ): Stream<Out> {
    return addJoin(uid, this, right, () => latestJoin(uid, options));
  }

  /** Groups each key's records by their event time. */
  window(windows: Windows, options: WindowOptions = {}): WindowedStream<K, T> {
    const { graph, outlets } = this;
    const plan = windowPlanner((this.routing as Routing & { type: 'keyed' }).keyOf, windows, options);
    return {
      aggregate(uid, aggregate, state) {
        const steps = windowSteps(plan(uid, aggregate, state));
        const combined = addStep([new Feed(graph, outlets)], steps.combiner);
        return addStep([new Feed(graph, combined.outlets, steps.routing)], { ...steps.windows, bound: WINDOW_BOUND });
      },
    };
  }

  /** Brings a second input to one step. Two keyed streams share its state and timers, key by key. */
  connect<Right>(right: KeyedStream<K, Right>): ConnectedStreams<K, T, Right>;
  connect<Rule>(rules: BroadcastStream<Rule>): KeyedWithBroadcast<K, T, Rule>;
  connect(other: Feed): { process(uid: string, setup: ProcessSetup): Stream<unknown> } {
    if (!(other instanceof KeyedStream || other instanceof BroadcastStream)) {
      throw new TypeError('a keyed stream connects to another keyed stream or to a broadcast');
    }
    const ports: HandlerName[] = other instanceof KeyedStream ? ['onLeft', 'onRight'] : ['onRecord', 'onBroadcast'];
    return { process: (uid, setup) => addProcess([this, other], uid, setup, ports) };
  }
}
