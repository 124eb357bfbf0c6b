import { randomBytes } from 'node:crypto';
import { datagen as generated } from '../../connectors/datagen.ts';
import { INTEGER_BITS } from '../expressions/type-families.ts';
import type { TableConnector } from '../table.ts';
import { type Exact, type SqlType, UNBOUNDED_LENGTH } from '../types.ts';
import { DAY_MS, floorMod } from '../values/calendar.ts';
import { powerOfTen } from '../values/decimal.ts';
import { add, exact, subtract } from '../values/exact.ts';
import { timeZoneOf } from '../values/time-zone.ts';
import { timestampOf } from '../values/timestamp.ts';
import { BIGINT, checkMetadata } from './columns.ts';
import { textReader } from './formats/scalar-text.ts';
import type { TableOptions } from './options.ts';

type Generate = (index: number) => unknown;

const ROWS_PER_SECOND = 10_000;
const TEXT_LENGTH = 100;
const COLLECTION_LENGTH = 3;
/** Java's MIN_VALUE, where Flink's range starts, is the least positive number. */
const FLOAT_RANGES = { FLOAT: [1.4e-45, 3.4028234e38], DOUBLE: [Number.MIN_VALUE, Number.MAX_VALUE] } as const;

function randomExact(min: Exact, max: Exact): Generate {
  const span = add(subtract(max, min), 1);
  if (span <= 2 ** 40) return () => add(min, Math.floor(Math.random() * Number(span)));
  const draws = Math.ceil(BigInt(span).toString(2).length / 48) + 1;
  return () => {
    let bits = 0n;
    for (let draw = 0; draw < draws; draw++) bits = (bits << 48n) | BigInt(Math.floor(Math.random() * 2 ** 48));
    return add(min, exact(bits % BigInt(span)));
  };
}

/** Makes each column's generator from its `fields.<name>.*`, and notes which options that may be. */
class Generators {
  readonly known: string[] = [];
  /** The length of the shortest sequence. */
  count: number | undefined;
  readonly #options: TableOptions;

  constructor(options: TableOptions) {
    this.#options = options;
  }

  of(type: SqlType, path: string): Generate {
    if (this.#options.choice(this.#option(path, 'kind'), ['random', 'sequence']) === 'sequence')
      return this.#sequence(type, path);
    const generate = this.#random(type, path);
    const rate = this.#value<number>({ name: 'DOUBLE', nullable: true }, path, 'null-rate') ?? 0;
    if (!(rate >= 0 && rate <= (type.nullable ? 1 : 0))) {
      throw this.#options.invalid(`${path}.null-rate`, 'must be from 0 to 1, and 0 for a column that is NOT NULL');
    }
    return rate === 0 ? generate : (index) => (Math.random() < rate ? null : generate(index));
  }

  #option(path: string, name: string): string {
    this.known.push(`${path}.${name}`);
    return `${path}.${name}`;
  }

  #value<Value>(type: SqlType, path: string, name: string): Value | undefined {
    const text = this.#options.text(this.#option(path, name));
    if (text === undefined) return undefined;
    const value = textReader(type)(text);
    if (value === undefined || value === null) throw this.#options.invalid(`${path}.${name}`, `must be a ${type.name}`);
    return value as Value;
  }

  #range<Bound extends Exact>(type: SqlType, path: string, least: Bound, most: Bound): [Bound, Bound] {
    const min = this.#value<Bound>(type, path, 'min') ?? least;
    const max = this.#value<Bound>(type, path, 'max') ?? most;
    if (min > max) throw this.#options.invalid(`${path}.min`, 'is above the maximum');
    return [min, max];
  }

  #sequence(type: SqlType, path: string): Generate {
    if (!/INT$|CHAR$|FLOAT|DOUBLE|DECIMAL/.test(type.name))
      throw this.#options.invalid(`${path}.kind`, 'can be a sequence only for numbers and text');
    const [start, end] = ['start', 'end'].map((name) => {
      this.#options.required(`${path}.${name}`);
      return this.#value<Exact>(type.name in INTEGER_BITS ? type : BIGINT, path, name)!;
    }) as [Exact, Exact];
    if (start > end) throw this.#options.invalid(`${path}.start`, 'is above the end');
    this.count = Math.min(this.count ?? Number.MAX_SAFE_INTEGER, Number(subtract(end, start)) + 1);
    const read = textReader(type);
    return type.name in INTEGER_BITS ? (index) => add(start, index) : (index) => read(String(add(start, index)));
  }

  #length(type: { name: string; length: number }, path: string): () => number {
    const limit = type.length === UNBOUNDED_LENGTH ? TEXT_LENGTH : type.length;
    if (!type.name.startsWith('VAR')) return () => limit;
    const length = this.#options.integer(this.#option(path, 'length'), 1) ?? limit;
    if (length > type.length)
      throw this.#options.invalid(`${path}.length`, `is above the column's length of ${type.length}`);
    return this.#options.flag(this.#option(path, 'var-len'))
      ? () => 1 + Math.floor(Math.random() * length)
      : () => length;
  }

  #collection(path: string, element: Generate): (index: number) => unknown[] {
    const length = this.#options.integer(this.#option(path, 'length')) ?? COLLECTION_LENGTH;
    return (index) => Array.from({ length }, () => element(index));
  }

  #random(type: SqlType, path: string): Generate {
    const zone = timeZoneOf(this.#options.table.timeZone);
    switch (type.name) {
      case 'BOOLEAN':
        return () => Math.random() < 0.5;
      case 'TINYINT':
      case 'SMALLINT':
      case 'INT':
      case 'BIGINT': {
        const limit = 2n ** BigInt(INTEGER_BITS[type.name] - 1);
        return randomExact(...this.#range(type, path, exact(-limit), exact(limit - 1n)));
      }
      case 'DECIMAL':
        return randomExact(...this.#range(type, path, 0, subtract(powerOfTen(type.precision), 1)));
      case 'FLOAT':
      case 'DOUBLE': {
        const [least, most] = FLOAT_RANGES[type.name];
        const [min, max] = this.#range<number>(type, path, least, most);
        const round = type.name === 'FLOAT' ? Math.fround : Number;
        return () => {
          const share = Math.random();
          return round(min * (1 - share) + max * share);
        };
      }
      case 'CHAR':
      case 'VARCHAR': {
        const length = this.#length(type, path);
        return () => randomHex(length());
      }
      case 'BINARY':
      case 'VARBINARY': {
        const length = this.#length(type, path);
        return () => randomBytes(length());
      }
      case 'DATE':
        return () => Math.floor(zone.toLocal(Date.now()) / DAY_MS);
      case 'TIME':
        return () => timestampOf(floorMod(zone.toLocal(Date.now()), DAY_MS), 0, Math.min(type.precision, 3));
      case 'TIMESTAMP':
      case 'TIMESTAMP_LTZ': {
        const maxPast = this.#options.duration(this.#option(path, 'max-past')) ?? 0;
        return () => {
          const instant = Date.now() - Math.floor(Math.random() * maxPast);
          return timestampOf(type.name === 'TIMESTAMP' ? zone.toLocal(instant) : instant, 0, type.precision);
        };
      }
      case 'ARRAY':
        return this.#collection(path, this.of(type.element, `${path}.element`));
      case 'MAP': {
        const [key, value] = [this.of(type.key, `${path}.key`), this.of(type.value, `${path}.value`)];
        const entries = this.#collection(path, (index) => [key(index), value(index)]);
        return (index) => new Map(entries(index) as [unknown, unknown][]);
      }
      case 'ROW': {
        const fields = type.fields.map((field) => this.of(field.type, `${path}.${field.name}`));
        return (index) => fields.map((field) => field(index));
      }
      default:
        return randomExact(...this.#range(type, path, 0, 2 ** 16));
    }
  }
}

/** Random bytes are cheap only in bulk. */
let hex = '';

function randomHex(length: number): string {
  if (hex.length < length) hex = randomBytes(length + 4096).toString('hex');
  const text = hex.slice(0, length);
  hex = hex.slice(length);
  return text;
}

export function datagen(options: TableOptions): TableConnector {
  checkMetadata(options.table, 'read');
  const generators = new Generators(options);
  const columns = options.table.columns.map(({ name, type }) => generators.of(type, `fields.${name}`));
  options.allow(['rows-per-second', 'number-of-rows', ...generators.known]);
  const perSecond = options.integer('rows-per-second', 1) ?? ROWS_PER_SECOND;
  const limits = [options.integer('number-of-rows'), generators.count].filter((limit) => limit !== undefined);
  const count = limits.length > 0 ? Math.min(...limits, Number.MAX_SAFE_INTEGER) : undefined;
  return {
    source: () => ({
      changes: 'append',
      bounded: count !== undefined,
      create(indexes) {
        const cells = indexes.map((index) => columns[index]!);
        return generated({ generate: (index) => cells.map((cell) => cell(index)), count, perSecond });
      },
    }),
    sink() {
      throw options.error("datagen can only be read. To discard rows, use the connector 'blackhole'");
    },
  };
}
