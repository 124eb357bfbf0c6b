/** Arrays, maps and rows. Nothing here changes its argument. */
import type { Expression } from '../../expression.ts';
import { SqlError } from '../../sql-error.ts';
import type { SqlType } from '../../types.ts';
import { comparatorOf, identityOf, mapValue, ownKey, valuesEqual } from '../../values/order.ts';
import { coerce } from '../cast.ts';
import { commonType } from '../common-type.ts';
import {
  callOf,
  checkArguments,
  type Definition,
  type Definitions,
  firstType,
  type Run,
  scalar,
  shorthand,
  simple,
} from '../definition.ts';
import { literal } from '../literals.ts';
import {
  anything,
  array,
  boolean,
  int,
  long,
  map,
  named,
  nullable,
  ofType,
  optional,
  type Parameter,
  repeated,
  text,
} from '../parameters.ts';
import { arrayOf, BOOLEAN, describeType, INT, isText, membersOf, orNull, STRING } from '../type-families.ts';
import { hasOrder } from './comparison.ts';

type Items = unknown[];
type Entries = Map<unknown, unknown>;

const values = repeated(nullable(anything));
const orderedArray = ofType('array of values that have an order', (type) => type.name === 'ARRAY' && hasOrder(type));
const textArray = ofType('array of strings', (type) => type.name === 'ARRAY' && isText(type.element));

const member = (arg: Expression | undefined, index = 0): SqlType => membersOf(arg!.type)[index]!;
const commonOf = (args: Expression[]): SqlType => commonType(args.map((arg) => arg.type));
const alike = (args: Expression[]): Expression[] => {
  const type = commonOf(args);
  return args.map((arg) => coerce(arg, type));
};
const everyOther = (args: Expression[], first: number): Expression[] => args.filter((_, i) => i % 2 === first);

/** Of two equal keys, the later one's value stays. */
function mapOf(entries: Iterable<readonly [unknown, unknown]>): Entries {
  const result: Entries = new Map();
  for (const [key, value] of entries) result.set(ownKey(result, key), value);
  return result;
}

function distinct(items: Items, keep: (identity: string) => boolean = () => true): Items {
  return [...new Map(items.map((item) => [identityOf(item), item]))]
    .filter(([identity]) => keep(identity))
    .map(([, item]) => item);
}

/** An array and a value, both cast so that the value could be one of its elements. */
function withElement(element: Parameter, gives: SqlType | 'array', run: Run): Definition {
  const elementType = ([items, item]: Expression[]): SqlType => commonType([member(items), item!.type]);
  return scalar({
    takes: [array, element],
    align: (args) => [coerce(args[0]!, arrayOf(elementType(args))), coerce(args[1]!, elementType(args))],
    gives: gives === 'array' ? (args) => arrayOf(elementType(args)) : gives,
    run,
  });
}

function combining(takes: Parameter[], run: Run): Definition {
  return scalar({ takes, align: alike, gives: commonOf, run });
}

function filtering(keepShared: boolean): Definition {
  return combining([array, array], (items: Items, others: Items) => {
    const identities = new Set(others.map(identityOf));
    return distinct(items, (identity) => identities.has(identity) === keepShared);
  });
}

function extreme(sign: 1 | -1): Definition {
  return scalar({
    takes: [orderedArray],
    gives: ([arg]) => orNull(member(arg)),
    build({ type }) {
      const compare = comparatorOf(type);
      return (items: Items) =>
        items.reduce(
          (best, item) => (best === null || (item !== null && sign * compare(item, best) > 0) ? item : best),
          null,
        );
    },
  });
}

/** Both ends are included, count from 1, and count from the end when negative. */
function slice(items: Items, start: number, end = items.length): Items {
  const position = (index: number): number => Math.max(index < 0 ? index + items.length + 1 : index, 1);
  return items.slice(position(start) - 1, position(end));
}

const field: Definition = {
  resolve(name, args) {
    const [row, key] = checkArguments(name, [named('row', 'ROW'), text], args);
    const { type } = fieldOf(row!, key!);
    return callOf(name, args, orNull(type, type.nullable || row!.type.nullable));
  },
  emit({ args: [row, key] }, code) {
    const value = code.value(row!);
    return code.unlessNull([value], `${value}[${fieldOf(row!, key!).index}]`);
  },
};

function fieldOf(row: Expression, key: Expression): { index: number; type: SqlType } {
  const { fields } = row.type as SqlType & { name: 'ROW' };
  const name = key.kind === 'literal' ? key.value : undefined;
  const index = fields.findIndex((candidate) => candidate.name === name);
  if (index >= 0) return { index, type: fields[index]!.type };
  throw new SqlError(`the row has no field ${name}. Its fields are ${fields.map((each) => each.name).join(', ')}`);
}

const item = scalar(
  {
    takes: [array, long],
    gives([items, index]) {
      if (index!.kind !== 'literal' || Number(index!.value ?? 1) >= 1) return orNull(member(items));
      throw new SqlError(`an array's elements count from 1, so it has none at ${index!.value}`);
    },
    inline: ([items, index]) => `${items}[Number(${index}) - 1] ?? null`,
  },
  {
    takes: [map, anything],
    align([entries, key]) {
      const type = commonType([member(entries), key!.type]);
      return [
        coerce(entries!, { name: 'MAP', key: type, value: member(entries, 1), nullable: true }),
        coerce(key!, type),
      ];
    },
    gives: ([entries]) => orNull(member(entries, 1)),
    run: (entries: Entries, key: unknown) => mapValue(entries, key) ?? null,
  },
);

export const COLLECTIONS: Definitions = {
  ARRAY: scalar({
    takes: [values],
    align: alike,
    gives: (args) => arrayOf(commonOf(args)),
    inline: (atoms) => `[${atoms}]`,
  }),
  ROW: scalar({
    takes: [values],
    gives: (args) => ({
      name: 'ROW',
      fields: args.map(({ type }, i) => ({ name: `EXPR$${i}`, type })),
      nullable: false,
    }),
    inline: (atoms) => `[${atoms}]`,
  }),
  MAP: scalar({
    takes: [values],
    align(args) {
      if (args.length % 2 === 1)
        throw new SqlError('MAP takes keys and values in pairs, and its last key has no value');
      const sides = [alike(everyOther(args, 0)), alike(everyOther(args, 1))];
      return args.map((_, i) => sides[i % 2]![i >> 1]!);
    },
    gives: (args) => ({
      name: 'MAP',
      key: commonOf(everyOther(args, 0)),
      value: commonOf(everyOther(args, 1)),
      nullable: false,
    }),
    inline: (atoms, _, code) => code.call(mapOf, `[${atoms.map((atom, i) => (i % 2 ? `${atom}]` : `[${atom}`))}]`),
  }),
  FIELD: field,
  ITEM: item,
  CARDINALITY: scalar(
    { takes: [array], gives: INT, inline: ([items]) => `${items}.length` },
    { takes: [map], gives: INT, inline: ([entries]) => `${entries}.size` },
  ),
  ELEMENT: simple(
    [array],
    ([arg]) => orNull(member(arg)),
    (items: Items) => {
      if (items.length > 1)
        throw new RangeError(`ELEMENT takes an array of one element, and this one has ${items.length}`);
      return items[0] ?? null;
    },
  ),
  ARRAY_CONTAINS: withElement(nullable(anything), BOOLEAN, (items: Items, wanted: unknown) =>
    items.some((each) => valuesEqual(each, wanted)),
  ),
  ARRAY_POSITION: withElement(
    anything,
    INT,
    (items: Items, wanted: unknown) => items.findIndex((each) => valuesEqual(each, wanted)) + 1,
  ),
  ARRAY_REMOVE: withElement(nullable(anything), 'array', (items: Items, unwanted: unknown) =>
    items.filter((each) => !valuesEqual(each, unwanted)),
  ),
  ARRAY_APPEND: withElement(nullable(anything), 'array', (items: Items, last: unknown) => [...items, last]),
  ARRAY_PREPEND: withElement(nullable(anything), 'array', (items: Items, first: unknown) => [first, ...items]),
  ARRAY_DISTINCT: simple([array], firstType, distinct),
  ARRAY_REVERSE: simple([array], firstType, (items: Items) => items.toReversed()),
  ARRAY_SLICE: simple([array, int, optional(int)], firstType, slice),
  ARRAY_SORT: scalar({
    takes: [orderedArray, optional(boolean), optional(boolean)],
    gives: firstType,
    build({ args: [arg] }) {
      const compare = comparatorOf(member(arg));
      return (items: Items, ascending = true, nullsFirst = ascending) => {
        const nulls = items.filter((each) => each === null);
        const sorted = items
          .filter((each) => each !== null)
          .sort((a, b) => (ascending ? compare(a, b) : compare(b, a)));
        return nullsFirst ? [...nulls, ...sorted] : [...sorted, ...nulls];
      };
    },
  }),
  ARRAY_CONCAT: combining([repeated(array)], (...arrays: Items[]) => arrays.flat()),
  ARRAY_UNION: combining([array, array], (a: Items, b: Items) => distinct([...a, ...b])),
  ARRAY_INTERSECT: filtering(true),
  ARRAY_EXCEPT: filtering(false),
  ARRAY_MAX: extreme(1),
  ARRAY_MIN: extreme(-1),
  ARRAY_JOIN: simple([textArray, text, optional(text)], STRING, (items: Items, separator: string, forNull?: string) =>
    items.flatMap((each) => each ?? forNull ?? []).join(separator),
  ),
  MAP_KEYS: simple(
    [map],
    ([arg]) => arrayOf(member(arg)),
    (entries: Entries) => [...entries.keys()],
  ),
  MAP_VALUES: simple(
    [map],
    ([arg]) => arrayOf(member(arg, 1)),
    (entries: Entries) => [...entries.values()],
  ),
  MAP_ENTRIES: simple(
    [map],
    ([arg]) =>
      arrayOf({
        name: 'ROW',
        fields: ['key', 'value'].map((name, i) => ({ name, type: member(arg, i) })),
        nullable: false,
      }),
    (entries: Entries) => [...entries],
  ),
  MAP_FROM_ARRAYS: simple(
    [array, array],
    ([keys, items]) => ({ name: 'MAP', key: member(keys), value: member(items), nullable: false }),
    (keys: Items, items: Items) => {
      if (keys.length === items.length) return mapOf(keys.map((key, i) => [key, items[i]]));
      throw new RangeError(`MAP_FROM_ARRAYS was given ${keys.length} keys and ${items.length} values`);
    },
  ),
  MAP_UNION: combining([repeated(map)], (...maps: Entries[]) => mapOf(maps.flatMap((entries) => [...entries]))),
  TYPEOF: shorthand([anything], ([arg]) =>
    literal(describeType(arg!.type) + (arg!.type.nullable ? '' : ' NOT NULL'), STRING),
  ),
};
