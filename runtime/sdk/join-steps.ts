/** Checks the options of each join and describes its step. */
import type { Duration } from '../../api/units.ts';
import type { StepNode } from '../dataflow/graph.ts';
import type { Operator, StepContext } from '../dataflow/operator.ts';
import type { SideSettings } from '../steps/joins/held-rows.ts';
import { IntervalJoin } from '../steps/joins/interval-join.ts';
import { joinBound } from '../steps/joins/join-bounds.ts';
import { type JoinSettings, SIDES } from '../steps/joins/join-output.ts';
import { LatestJoin } from '../steps/joins/latest-join.ts';
import { RegularJoin, type RegularJoinSettings } from '../steps/joins/regular-join.ts';
import { TemporalJoin, type TemporalJoinSettings } from '../steps/joins/temporal-join.ts';
import type {
  CommonJoinOptions,
  IntervalJoinOptions,
  JoinOptions,
  JoinSideOptions,
  JoinType,
  LatestJoinOptions,
  TemporalJoinOptions,
} from './join-options.ts';
import { checkChoice, checkFunction, checkName, checkOptionNames, durationOption, signedDuration } from './options.ts';

export type JoinStep = Pick<StepNode, 'create' | 'bound'>;
type ProbeType = 'inner' | 'left';

const ALL_TYPES = ['inner', 'left', 'right', 'full'];
const PROBE_TYPES = ['inner', 'left'];
const ALTERNATIVES = [
  'to enrich a stream from a table, use latestJoin, temporalJoin or lookup, which keep no events',
  'to match two streams, use intervalJoin, so that the watermark frees rows',
  'give that side a ttl, which loses the matches that come later than that',
];

export function regularJoin<L, R, T extends JoinType, Out>(
  uid: string,
  options: JoinOptions<L, R, T, Out>,
  Join: new (step: StepContext, settings: RegularJoinSettings) => Operator = RegularJoin,
): JoinStep {
  const where = `join "${uid}"`;
  const common = commonSettings(where, options, ALL_TYPES, SIDES);
  const sides = SIDES.map((side) => sideSettings(`${where}: ${side}`, options[side] ?? {}));
  const uniques = sides.map(({ unique }, port) => unique && `${SIDES[port]} unique${unique === 'key' ? ' key' : ''}`);
  const meaning = meaningOf(`${common.type} join`, options, [...uniques, common.on && 'with a condition']);
  const held = sides.map(({ unique, ttlMs }, port) => ({ name: `the ${SIDES[port]} side`, isTable: !!unique, ttlMs }));
  return {
    bound: joinBound(held, ALTERNATIVES),
    create: (step) => new Join(step, { ...common, meaning, sides }),
  };
}

export function intervalJoin<L, R, T extends JoinType, Out>(
  uid: string,
  options: IntervalJoinOptions<L, R, T, Out>,
  Join = IntervalJoin,
): JoinStep {
  const where = `intervalJoin "${uid}"`;
  const flags = ['lowerExclusive', 'upperExclusive', 'joinLate', 'delayWatermark', 'byClock'] as const;
  const tags = ['lateLeftTo', 'lateRightTo'] as const;
  const common = commonSettings(where, options, ALL_TYPES, ['lower', 'upper', 'allowedLateness', ...tags, ...flags]);
  for (const name of flags) checkFlag(`${where}: ${name}`, options[name]);
  for (const name of tags) if (options[name] !== undefined) checkName(`${where}: ${name}`, options[name]);
  const lower = signedDuration(`${where}: lower`, options.lower);
  const upper = signedDuration(`${where}: upper`, options.upper);
  if (lower > upper) throw new RangeError(`${where}: lower must not be greater than upper`);
  const lowerMs = options.lowerExclusive ? lower + 1 : lower;
  const upperMs = options.upperExclusive ? upper - 1 : upper;
  const traits = [`from ${lowerMs} to ${upperMs} ms`, common.on && 'with a condition'];
  if (options.byClock) traits.push('by the clock');
  const settings = {
    ...{ ...common, lowerMs, upperMs },
    meaning: meaningOf(`${common.type} interval join`, options, traits),
    allowedLatenessMs: durationOption(`${where}: allowedLateness`, options.allowedLateness ?? 0),
    joinLate: options.joinLate ?? false,
    delayWatermark: options.delayWatermark ?? false,
    byClock: options.byClock ?? false,
    lateTags: tags.map((name) => options[name]),
  };
  const why = 'it keeps a row only until its interval has passed';
  return { bound: { bounded: true, why }, create: (step) => new Join(step, settings) };
}

export function temporalJoin<L, R, T extends ProbeType, Out>(
  uid: string,
  options: TemporalJoinOptions<L, R, T, Out>,
): JoinStep {
  const where = `temporalJoin "${uid}"`;
  const settings = {
    ...commonSettings(where, options, PROBE_TYPES, ['idleRetention']),
    meaning: meaningOf('temporal join', options),
    idleRetention: retentionOf(`${where}: idleRetention`, options.idleRetention),
  };
  const why = 'it keeps a version for each key of the table, and the rows that wait for the watermark';
  return { bound: { bounded: true, why }, create: (step) => new TemporalJoin(step, settings) };
}

export function latestJoin<L, R, T extends ProbeType, Out>(
  uid: string,
  options: LatestJoinOptions<L, R, T, Out>,
): JoinStep {
  const where = `latestJoin "${uid}"`;
  const settings = {
    ...commonSettings(where, options, PROBE_TYPES, ['idleRetention', 'ignoreUpdateBefore']),
    meaning: meaningOf('latest join', options),
    idleRetentionMs: optionalDuration(`${where}: idleRetention`, options.idleRetention),
    ignoreUpdateBefore: options.ignoreUpdateBefore ?? false,
  };
  checkFlag(`${where}: ignoreUpdateBefore`, options.ignoreUpdateBefore);
  const why = 'it keeps a row for each key of the table, and left rows only while that loads';
  return { bound: { bounded: true, why }, create: (step) => new LatestJoin(step, settings) };
}

function commonSettings<L, R, T extends JoinType, Out>(
  where: string,
  options: CommonJoinOptions<L, R, T, Out>,
  types: readonly string[],
  ownOptions: readonly string[],
): Omit<JoinSettings, 'meaning'> {
  checkOptionNames(where, options, ['type', 'on', 'select', 'version', ...ownOptions]);
  const { type = 'inner', on, select, version } = options;
  checkChoice(`${where}: type`, type, types);
  if (on !== undefined) checkFunction(`${where}: on`, on);
  if (select !== undefined) checkFunction(`${where}: select`, select);
  if (version !== undefined && typeof version !== 'number') checkName(`${where}: version`, version);
  return { type, on, select } as Omit<JoinSettings, 'meaning'>;
}

function meaningOf(join: string, options: { version?: string | number }, traits: (string | undefined)[] = []): string {
  const version = options.version === undefined ? undefined : `version ${options.version}`;
  return [join, ...traits, version].filter((part) => part !== undefined).join(', ');
}

function sideSettings(where: string, options: JoinSideOptions<never>): SideSettings {
  checkOptionNames(where, options, ['unique', 'ttl']);
  const { unique, ttl } = options;
  if (unique !== undefined && unique !== 'key' && typeof unique !== 'function') {
    throw new TypeError(`${where}.unique must be 'key' or a function`);
  }
  return { unique: unique as SideSettings['unique'], ttlMs: optionalDuration(`${where}.ttl`, ttl) };
}

function retentionOf(
  where: string,
  retention: Duration | { min: Duration; max: Duration } | undefined,
): TemporalJoinSettings['idleRetention'] {
  if (retention === undefined) return undefined;
  if (typeof retention !== 'object') {
    const minMs = durationOption(where, retention, 1);
    return { minMs, maxMs: Math.ceil(minMs * 1.5) };
  }
  checkOptionNames(where, retention, ['min', 'max']);
  const minMs = durationOption(`${where}.min`, retention.min, 1);
  return { minMs, maxMs: durationOption(`${where}.max`, retention.max, minMs) };
}

function optionalDuration(where: string, duration: Duration | undefined): number | undefined {
  return duration === undefined ? undefined : durationOption(where, duration, 1);
}

function checkFlag(where: string, value: unknown): void {
  if (value !== undefined && typeof value !== 'boolean') throw new TypeError(`${where} must be true or false`);
}
