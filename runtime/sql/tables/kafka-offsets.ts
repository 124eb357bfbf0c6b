/** Which topics a Kafka table reads, and from where to where. */
import type { KafkaEnd, KafkaSourceOptions, KafkaStart } from '../../connectors/kafka/options.ts';
import type { TableOptions } from './options.ts';

type Mode = 'latest-offset' | 'group-offsets' | 'timestamp' | 'specific-offsets';

const MODES = ['latest-offset', 'group-offsets', 'timestamp', 'specific-offsets'] as const;

export function pointOptions(point: 'startup' | 'bounded'): string[] {
  return ['mode', 'specific-offsets', 'timestamp-millis'].map((name) => `scan.${point}.${name}`);
}

function specificOffsets(options: TableOptions, name: string): Record<number, number> {
  options.required(name);
  const pairs = options.list(name).map((pair) => {
    const match = /^partition:\s*(\d+),\s*offset:\s*(\d+)$/.exec(pair);
    if (match) return [Number(match[1]), Number(match[2])];
    throw options.invalid(name, "must be like 'partition:0,offset:42;partition:1,offset:300'");
  });
  return Object.fromEntries(pairs);
}

function pointOf(options: TableOptions, point: 'startup' | 'bounded', mode: Mode): KafkaEnd {
  if (mode === 'latest-offset') return 'latest';
  if (mode === 'specific-offsets') return { offsets: specificOffsets(options, `scan.${point}.specific-offsets`) };
  if (mode === 'timestamp') {
    options.required(`scan.${point}.timestamp-millis`);
    return { timestamp: options.integer(`scan.${point}.timestamp-millis`)! };
  }
  const group = options.text('properties.group.id');
  if (group) return { group };
  throw options.invalid(
    `scan.${point}.mode`,
    `is 'group-offsets'${options.has(`scan.${point}.mode`) ? '' : ' by default'}, which needs 'properties.group.id'. Give that, or set another mode`,
  );
}

export function startOf(options: TableOptions): KafkaStart {
  const mode = options.choice('scan.startup.mode', ['earliest-offset', ...MODES]) ?? 'group-offsets';
  if (mode === 'earliest-offset') return 'earliest';
  const start = pointOf(options, 'startup', mode);
  const otherwise = options.choice('properties.auto.offset.reset', ['earliest', 'latest', 'none']) ?? 'none';
  return typeof start === 'object' && 'group' in start && otherwise !== 'none' ? { ...start, otherwise } : start;
}

export function endOf(options: TableOptions): KafkaEnd | undefined {
  const mode = options.choice('scan.bounded.mode', ['unbounded', ...MODES]) ?? 'unbounded';
  return mode === 'unbounded' ? undefined : pointOf(options, 'bounded', mode);
}

export function topicsOf(options: TableOptions): KafkaSourceOptions<unknown>['topic'] {
  const pattern = options.text('topic-pattern');
  if (pattern === undefined) {
    options.required('topic');
    return options.list('topic');
  }
  if (options.has('topic')) throw options.invalid('topic-pattern', "cannot go with 'topic'");
  try {
    return new RegExp(`^(?:${pattern})$`);
  } catch {
    throw options.invalid('topic-pattern', 'must be a regular expression');
  }
}
