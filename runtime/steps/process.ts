import type { Key } from '../codec/key-codec.ts';
import type { Operator, StepContext } from '../dataflow/operator.ts';
import type { RowKind } from '../sdk/connector.ts';
import { checkFunction, checkName } from '../sdk/options.ts';
import type { StepInfo, TimerContext, TimerHandlers, Timers } from '../sdk/process.ts';
import type { KeyedStates, OperatorStates } from '../sdk/state.ts';
import type { TimeDomain } from '../state/keyed-state.ts';
import type { TimerQueue } from '../state/timer-queue.ts';
import { synchronous } from './stateless.ts';

/** The name of the function that handles each input port. */
export type HandlerName = 'onRecord' | 'onLeft' | 'onRight' | 'onBroadcast';

type Handler = (record: unknown, context: Context) => unknown;
type AnyHandlers = TimerHandlers<Key, unknown> & Partial<Record<HandlerName, Handler>>;

export type ProcessSetup = (state: KeyedStates & OperatorStates, step: StepInfo) => object;

/** One object serves all calls, so a record costs no allocation. */
class Context implements TimerContext<Key, unknown> {
  time = Number.NaN;
  kind: RowKind = '+I';
  timeDomain: TimeDomain = 'event';
  readonly timers: Timers;
  readonly emit: (record: unknown, kind?: RowKind) => void;
  readonly emitTo: (tag: string, record: unknown) => void;
  /** Output outside a handler would belong to no checkpoint. */
  handling = false;
  private readonly step: StepContext;

  constructor(step: StepContext) {
    const { output } = step;
    const queue = (domain: TimeDomain): TimerQueue => {
      const timers = step.keyed.timerQueues[domain];
      if (timers === undefined) throw new Error('a step that sets timers must be keyed and have an onTimer function');
      return timers;
    };
    this.step = step;
    this.timers = {
      onEventTime: (time) => queue('event').add(time),
      onProcessingTime: (time) => queue('processing').add(time),
      deleteEventTime: (time) => queue('event').remove(time),
      deleteProcessingTime: (time) => queue('processing').remove(time),
    };
    this.emit = (record, kind = '+I') => {
      if (!this.handling) throw new Error('emit can be called only while a record or timer is being handled');
      output.push(record, this.time, kind);
    };
    this.emitTo = (tag, record) => {
      if (!this.handling) throw new Error('emitTo can be called only while a record or timer is being handled');
      const side = step.sideOutput(tag);
      if (side === undefined)
        throw new Error(`nothing reads the side output "${tag}": call sideOutput('${tag}') on this step`);
      side.push(record, this.time, '+I');
    };
  }

  get key(): Key {
    return this.step.keyed.scope.key!;
  }

  get timestamp(): number | undefined {
    return Number.isNaN(this.time) ? undefined : this.time;
  }

  get watermark(): number {
    return this.step.progress.watermark;
  }

  get now(): number {
    return this.step.clock.now();
  }
}

/** Runs the job's own handlers, keyed or not, with one input or two. */
export function processOperator(
  step: StepContext,
  setup: ProcessSetup,
  ports: readonly HandlerName[],
  keyed: boolean,
): Operator {
  const handlers = synchronous(setup(statesOf(step, keyed), infoOf(step)), 'the set-up of a step') as AnyHandlers;
  for (const name of ports) checkFunction(`step "${step.uid}": ${name}`, handlers?.[name]);
  const byPort = ports.map((name) => handlers[name]!.bind(handlers));
  const broadcastPort = ports.indexOf('onBroadcast');
  const context = new Context(step);
  const { operatorState } = step;
  for (const domain of keyed && handlers.onTimer ? (['event', 'processing'] as const) : []) {
    step.keyed.timers(domain, (time) => {
      context.time = domain === 'event' ? time : Number.NaN;
      context.kind = '+I';
      context.timeDomain = domain;
      context.handling = true;
      synchronous(handlers.onTimer!(time, context), 'onTimer');
      context.handling = false;
    });
  }
  return {
    push(value, timestamp, kind, port = 0) {
      context.time = timestamp;
      context.kind = kind;
      context.handling = true;
      operatorState.broadcastIsWritable = port === broadcastPort;
      synchronous(byPort[port]!(value, context), 'a record handler');
      operatorState.broadcastIsWritable = false;
      context.handling = false;
    },
    open: () => handlers.open?.(),
    close: () => handlers.close?.(),
  };
}

function statesOf(step: StepContext, isKeyed: boolean): KeyedStates & OperatorStates {
  const { operatorState } = step;
  const keyed = (): KeyedStates => {
    if (isKeyed) return step.keyed;
    throw new Error(`step "${step.uid}" has no key, so it cannot have keyed state: call keyBy before process`);
  };
  return {
    value: (name, options) => keyed().value(name, options),
    list: (name, options) => keyed().list(name, options),
    map: (name, options) => keyed().map(name, options),
    reducing: (name, reduce, options) => keyed().reducing(name, reduce, options),
    aggregating: (name, aggregate, options) => keyed().aggregating(name, aggregate, options),
    splitList: (name, options) => operatorState.splitList(name, options),
    unionList: (name, options) => operatorState.unionList(name, options),
    broadcast: (name, options) => operatorState.broadcast(name, options),
  };
}

function infoOf(step: StepContext): StepInfo {
  const metric = (type: 'counter' | 'gauge', name: string): { value: number } => {
    checkName(`the name of a ${type}`, name);
    return step.metric(type, name);
  };
  return {
    workerIndex: step.workerIndex,
    parallelism: step.parallelism,
    log: step.log,
    counter(name) {
      const counter = metric('counter', name);
      return {
        inc(amount = 1) {
          counter.value += amount;
        },
      };
    },
    gauge(name) {
      const gauge = metric('gauge', name);
      return {
        set(value) {
          gauge.value = value;
        },
      };
    },
  };
}
