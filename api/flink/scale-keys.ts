/** Keys for parallelism, and those of Flink's Kubernetes operator. */
import { direct, flag, type Given, type Mapping, NoEffect, number, type Reader } from './mapping.ts';

const OPERATOR = 'kubernetes.operator';
const PERIODIC = `${OPERATOR}.periodic.savepoint.interval`;
const AUTOSCALER = 'job.autoscaler';
/** Flink's default for `job.autoscaler.vertex.max-parallelism`. */
const MOST_AUTOSCALED = 200;

function unlessUnset(text: string): number | NoEffect {
  return number(text) === -1 ? new NoEffect('-1 leaves the default') : number(text);
}

function periodic(field: 'interval' | 'cron', note: string): Mapping {
  const read = (text: string): string | NoEffect => {
    const isOff = /^(0+\s*[a-z]*)?$/i.test(text);
    return isOff || text.includes('*') !== (field === 'cron') ? new NoEffect('it asks for no savepoints') : text;
  };
  return direct(PERIODIC, `savepoints.${field}`, read, { note });
}

function ofSchedule(reader: Reader): Reader {
  return (text, given) =>
    given.field('savepoints') ? reader(text, given) : new NoEffect('no savepoints are scheduled');
}

function whenAutoscaled(given: Given, read: () => unknown): unknown {
  const isOn = flag(given.text(`${AUTOSCALER}.enabled`) ?? String(given.field('autoscale') !== undefined));
  return isOn ? read() : new NoEffect('the autoscaler is off');
}

function autoscaler(name: string, field: string, reader: (text: string) => unknown = number): Mapping {
  return direct(`${AUTOSCALER}.${name}`, `autoscale.${field}`, (text, given) =>
    whenAutoscaled(given, () => reader(text)),
  );
}

export const SCALE_KEYS: Mapping[] = [
  direct('parallelism.default', 'parallelism', unlessUnset),
  direct('pipeline.max-parallelism', 'maxParallelism', unlessUnset),
  direct('taskmanager.numberOfTaskSlots', 'workersPerPod', number),
  periodic('interval', 'If it is a duration.'),
  periodic('cron', 'If it is a cron pattern, which has five fields here.'),
  direct(`${OPERATOR}.savepoint.history.max.count`, 'savepoints.retain.count', ofSchedule(number)),
  direct(`${OPERATOR}.savepoint.history.max.age`, 'savepoints.retain.age', ofSchedule(String)),
  direct(`${OPERATOR}.deployment.rollback.enabled`, 'upgrade.rollback', flag, {
    caution: (isOn) => (isOn ? undefined : 'leaves a new version that fails in place of the last good one'),
  }),
  autoscaler('vertex.max-parallelism', 'max'),
  {
    keys: [`${AUTOSCALER}.enabled`],
    field: 'autoscale.max',
    read: (given) =>
      whenAutoscaled(given, () => given.field('autoscale.max') ?? given.field('maxParallelism') ?? MOST_AUTOSCALED),
    note: `Unless it is set otherwise: \`maxParallelism\`, or ${MOST_AUTOSCALED}.`,
  },
  autoscaler('vertex.min-parallelism', 'min'),
  autoscaler('utilization.target', 'targetUtilisation'),
  autoscaler('stabilization.interval', 'stabilisation', String),
  { ...autoscaler('scaling.enabled', 'adviceOnly', (text) => !flag(text)), note: 'The opposite.' },
];
