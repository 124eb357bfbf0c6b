import { Graph } from '../dataflow/graph.ts';
import type { Json, Source } from './connector.ts';
import { type EventTimeOptions, resolveEventTime } from './event-time.ts';
import { checkFunction, checkName } from './options.ts';
import { Stream } from './stream.ts';

/** Makes up a value for a missing param, for a job that is only looked at. */
type StandIn = (name: string) => string;

export class Job {
  private readonly graph: Graph;
  private readonly params: Readonly<Record<string, string>>;
  private readonly standIn: StandIn | undefined;

  constructor(graph: Graph, params: Readonly<Record<string, string>>, standIn?: StandIn) {
    this.graph = graph;
    this.params = params;
    this.standIn = standIn;
  }

  /** A value of `spec.job.params`. Without a fallback, the job is refused when it is missing. */
  param(name: string, fallback?: string): string {
    const value = Object.hasOwn(this.params, name) ? this.params[name] : (fallback ?? this.standIn?.(name));
    if (value !== undefined) return value;
    throw new Error(`the job needs the param "${name}": set spec.job.params.${name}, or pass --param ${name}=VALUE`);
  }

  source<T, Position extends Json>(uid: string, source: Source<T, Position>, time?: EventTimeOptions<T>): Stream<T>;
  source<T>(uid: string, source: Source<T>, time?: EventTimeOptions<T>): Stream<T> {
    checkName('the first argument of source(), its uid,', uid);
    checkFunction(`source "${uid}": the connector's open`, source?.open);
    const eventTime = time === undefined ? undefined : resolveEventTime(uid, time);
    const node = this.graph.add({ type: 'source', uid, name: uid, inputs: [], source, eventTime });
    return new Stream(this.graph, [{ node }]);
  }
}

export class JobDefinition {
  private readonly define: (job: Job) => void | Promise<void>;

  constructor(define: (job: Job) => void | Promise<void>) {
    this.define = define;
  }

  async build(params: Readonly<Record<string, string>>, standIn?: StandIn): Promise<Graph> {
    const graph = new Graph();
    await this.define(new Job(graph, params, standIn));
    if (graph.nodes.length === 0) throw new Error('the job has no source');
    return graph;
  }
}

/** The default export of a job file. Every worker runs `define`, which must build the same steps on each. */
export function defineJob(define: (job: Job) => void | Promise<void>): JobDefinition {
  checkFunction('the argument of defineJob', define);
  return new JobDefinition(define);
}
