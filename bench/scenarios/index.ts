import type { Scenario } from '../scenario.ts';
import { activity, changes } from './inputs.ts';

function onActivity(name: string, weirJob: string, flinkClass: string): Scenario {
  return { name, input: activity, events: 6_000_000, weirJob, flinkClass };
}

export const dedup: Scenario = {
  name: 'value',
  input: changes,
  events: 8_000_000,
  weirJob: 'dedup.job.ts',
  flinkClass: 'Dedup',
};

export const SCENARIOS: Scenario[] = [
  dedup,
  onActivity('map', 'map.job.ts', 'Tally'),
  onActivity('list', 'list.job.ts', 'Baskets'),
  ...['tumbling', 'sliding', 'session'].map((name) => onActivity(name, 'windows.job.ts', 'Windows')),
  onActivity('timers', 'timers.job.ts', 'Reminders'),
  onActivity('temporal-join', 'temporal-join.job.ts', 'TemporalJoin'),
];
