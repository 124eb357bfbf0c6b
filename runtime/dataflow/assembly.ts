/** Turns a job's graph into one worker's tasks. */
import { copyValue } from '../codec/plain-data.ts';
import type { Logger, RowKind } from '../sdk/connector.ts';
import { KeyedState } from '../state/keyed-state.ts';
import { OperatorState } from '../state/operator-state.ts';
import type { StateHost } from '../state/state-host.ts';
import { EdgeWriter, peersOf } from './edge-writer.ts';
import { FusedCall } from './fused-call.ts';
import { GateTask } from './gate-task.ts';
import { type Edge, type Graph, type GraphNode, isFused, type SinkNode, type StepNode } from './graph.ts';
import { InputChannel } from './input-channel.ts';
import type { Operator, Output } from './operator.ts';
import { SinkExit } from './sink-exit.ts';
import { type SourceHost, SourceTask } from './source-task.ts';
import type { Task } from './task.ts';
import type { Transport } from './transport.ts';

export interface StepMetric {
  type: 'counter' | 'gauge';
  step: string;
  name: string;
  value: number;
}

export interface AssemblyHost extends SourceHost {
  readonly workerIndex: number;
  readonly parallelism: number;
  readonly log: Logger;
  readonly states: StateHost;
  readonly transport: Transport;
}

const DISCARD: Output = { push() {} };

export class Assembly {
  /** Upstream ones first. */
  readonly tasks: Task[] = [];
  readonly sources: SourceTask[] = [];
  readonly gates: GateTask[] = [];
  readonly sinks: SinkExit[] = [];
  readonly metrics: StepMetric[] = [];
  /** By edge number, which is the same on all workers since they run the same code. */
  readonly writers = new Map<number, EdgeWriter>();
  /** By edge number and then by sender. */
  readonly channels = new Map<number, Map<number, InputChannel>>();
  private readonly graph: Graph;
  private readonly host: AssemblyHost;
  private readonly edges: { edge: Edge; to: GraphNode }[];

  constructor(graph: Graph, host: AssemblyHost) {
    this.graph = graph;
    this.host = host;
    this.edges = graph.nodes.flatMap((to) => to.inputs.map((edge) => ({ edge, to })));
    for (const node of graph.nodes) {
      if (node.type === 'source') {
        const task = new SourceTask(node, host);
        task.output = this.outputOf(node, undefined, task, false) ?? DISCARD;
        const { deadLetter } = node.source;
        task.deadLetters = deadLetter === undefined ? undefined : this.outputOf(node, deadLetter, task, false);
        if (deadLetter !== undefined && task.deadLetters === undefined)
          throw new Error(
            `nothing reads the dead letters of source "${node.name}": call sideOutput('${deadLetter}') on it`,
          );
        this.sources.push(task);
        this.tasks.push(task);
      } else if (!isFused(node)) {
        this.addGate(node);
      }
    }
  }

  private addGate(node: StepNode | SinkNode): void {
    const { host } = this;
    const id = this.graph.idOf(node);
    const keyed = new KeyedState(id, host.states);
    const task = new GateTask(id, node.name, keyed, host.clock);
    task.head = this.instantiate(node, task, false, keyed);
    for (const edge of node.inputs) {
      const number = this.edges.findIndex((candidate) => candidate.edge === edge);
      const channels = new Map<number, InputChannel>();
      for (const sender of peersOf(edge.routing, host.workerIndex, host.parallelism)) {
        channels.set(sender, new InputChannel(edge, () => host.transport.acknowledge(sender, number)));
      }
      this.channels.set(number, channels);
      task.channels.push(...channels.values());
    }
    this.gates.push(task);
    this.tasks.push(task);
  }

  private instantiate(node: StepNode | SinkNode, task: Task, shared: boolean, keyed?: KeyedState): Operator {
    const { host } = this;
    if (node.type === 'sink') {
      const exit = new SinkExit(node, host);
      this.sinks.push(exit);
      task.exits.push(exit);
      return exit;
    }
    const uid = this.graph.idOf(node);
    const position = task.operators.length;
    const sideOutputs = new Map<string, Output | undefined>();
    for (const { tag, node: from } of this.edges.map(({ edge }) => edge.from)) {
      if (from === node && tag !== undefined && !sideOutputs.has(tag))
        sideOutputs.set(tag, this.outputOf(node, tag, task, true));
    }
    const operator = node.create({
      uid,
      workerIndex: host.workerIndex,
      parallelism: host.parallelism,
      log: host.log,
      clock: host.clock,
      output: this.outputOf(node, undefined, task, shared || !node.passesThrough) ?? DISCARD,
      sideOutput: (tag) => sideOutputs.get(tag),
      keyed: keyed ?? new KeyedState(uid, host.states),
      operatorState: new OperatorState(uid, host.states, host),
      progress: keyed ? task : task.downstream,
      metric: (type, name) => this.metric(type, node.name, name),
      wake: () => host.wake(),
    });
    task.operators.splice(position, 0, operator);
    return operator;
  }

  private metric(type: StepMetric['type'], step: string, name: string): StepMetric {
    const metric = { type, step, name, value: 0 };
    this.metrics.push(metric);
    return metric;
  }

  private outputOf(node: GraphNode, tag: string | undefined, task: Task, shared: boolean): Output | undefined {
    const consumers = this.edges.filter(({ edge }) => edge.from.node === node && edge.from.tag === tag);
    const outputs = consumers.map((consumer): Output => {
      const { edge, to } = consumer;
      const isShared = shared || consumers.length > 1;
      if (to.type === 'sink' && isFused(to)) return this.instantiate(to, task, isShared);
      if (to.type === 'step' && isFused(to)) {
        const number = to.uid === undefined ? ` (${this.graph.idOf(to)})` : '';
        return new FusedCall(this.instantiate(to, task, isShared), `step "${to.name}"${number}`);
      }
      const { workerIndex, parallelism, transport } = this.host;
      const number = this.edges.indexOf(consumer);
      const writer = new EdgeWriter({
        edge: number,
        consumer: to.name,
        routing: edge.routing,
        shared: isShared,
        workerIndex,
        parallelism,
        transport,
      });
      this.writers.set(number, writer);
      task.exits.push(writer);
      return writer;
    });
    const readers = outputs.filter((_, i) => (consumers[i]!.to as StepNode).readsOnly);
    return outputs.length > 1 ? new FanOut(outputs, readers) : outputs[0];
  }
}

/** Gives each branch a record of its own, so that one branch's changes never show in another. */
class FanOut implements Output {
  /** Exits copy or encode what they are given, so they go first and need no copy. */
  private readonly outputs: Output[];
  private readonly exits: number;

  /** `readers` change nothing, and so need no copy either. */
  constructor(outputs: Output[], readers: Output[]) {
    const exits = outputs.filter(
      (output) => output instanceof EdgeWriter || output instanceof SinkExit || readers.includes(output),
    );
    this.outputs = [...exits, ...outputs.filter((output) => !(exits as Output[]).includes(output))];
    this.exits = exits.length;
  }

  push(value: unknown, timestamp: number, kind: RowKind): void {
    const { outputs, exits } = this;
    for (let i = 0; i < outputs.length; i++) {
      outputs[i]!.push(i < exits || i === outputs.length - 1 ? value : copyValue(value, keepInstance), timestamp, kind);
    }
  }
}

function keepInstance(value: unknown): unknown {
  return value;
}
