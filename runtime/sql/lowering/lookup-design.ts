import type { Key } from '../../codec/key-codec.ts';
import type { Expression } from '../expression.ts';
import { cast, compileJoinPredicate, compileProjection } from '../expressions/index.ts';
import { isBinary, isNested, isText, quoteName } from '../expressions/type-families.ts';
import { columnOf, columnsIn, conjunction, substitute } from '../planner/expression-tree.ts';
import type { JoinMethod, RelationOf } from '../planner/relation.ts';
import { SqlError } from '../sql-error.ts';
import type { Row } from '../types.ts';
import { type Design, Layout, type Planning } from './design.ts';
import { describeJoin, type Join, readColumns } from './join-design.ts';
import { rowStep } from './row-designs.ts';

/** Stands for a key with a NULL in it, which finds nothing. */
const NO_KEY = false;
const FOR_EVER_MS = Number.MAX_SAFE_INTEGER;

/** A row of the result is the left row, and then the needed columns of the table. */
export function lookupDesign(rows: Join, needed: ReadonlySet<number>, planning: Planning): Design {
  const { environment, meanings } = planning;
  const { table } = rows.method as JoinMethod & { name: 'lookup' };
  const { expressions } = rows.right as RelationOf<'project'>;
  const { name, columns: stored } = table.definition;
  const [ofLeft, ofRight] = readColumns(rows, needed, rows.conditions) as [Expression[], Expression[]];
  const keyColumns = rows.pairs.map((pair) => columnOf(expressions[columnOf(pair.right)!]!)!);
  const keys = rows.pairs.map(({ left }, i) => {
    const { name, type } = stored[keyColumns[i]!]!;
    if (isBinary(type) || isNested(type))
      throw new SqlError(`rows cannot be looked up by ${quoteName(name)}: use a number, a string or a time`);
    return isText(type) ? left : cast(left, type, { tryCast: true });
  });
  const layout = new Layout(rows.left, [...ofLeft, ...keys], planning);
  const shown = ofRight.map((column) => columnOf(column)!);
  const fetched = [...new Set(columnsIn(shown.map((index) => expressions[index]!)))];
  const own = rows.left.columns.length;
  const place = (index: number, column: Expression): Expression =>
    index < own
      ? layout.find(column)
      : { kind: 'column', index: layout.values.length + shown.indexOf(index - own), type: column.type };
  const computed = shown.map((index) =>
    substitute(expressions[index]!, (column, { type }) => ({ kind: 'column', index: fetched.indexOf(column), type })),
  );
  const both = meanings.ofColumns(rows);
  return {
    kind: 'lookup',
    inputs: [layout],
    meaning: [name, rows.type, rows.conditions.map((condition) => meanings.of(condition, both)).sort()],
    emits: shown.map((index) => both[own + index]!),
    columns: rows.columns.map(({ type }, index) =>
      needed.has(index) ? place(index, { kind: 'column', index, type }) : undefined,
    ),
    width: layout.values.length + shown.length,
    summary: describeJoin(rows, `look-up in ${quoteName(name)}`),
    build([stream], uid) {
      const { cache, retries, create } = table.lookup!();
      const finder = create(keyColumns, fetched);
      const keyOf = compileProjection(keys.map(layout.find), environment);
      const compute = compileProjection(computed, environment);
      const matches = compileJoinPredicate(
        substitute(conjunction(rows.conditions), place),
        layout.values.length,
        environment,
      );
      const padding = shown.map(() => null);
      const found = stream!.lookup(uid, {
        key(row): Key {
          const key = keyOf(row);
          return key.includes(null) ? NO_KEY : (key as Key);
        },
        load: (key) => (key === NO_KEY ? [] : finder.find(key as Row)),
        join: (row, partners): [Row, Row[]] => [row, partners.map(compute).filter((partner) => matches(row, partner))],
        cache: cache && { size: cache.size, ttl: cache.ttlMs ?? FOR_EVER_MS },
        retries,
      });
      return rowStep(found, `${uid} (rows)`, ({ output, metric }) => {
        const unmatched = metric('counter', 'unmatched_left_rows');
        return {
          push([row, partners]: [Row, Row[]], timestamp, kind) {
            for (const partner of partners) output.push(row.concat(partner), timestamp, kind);
            if (partners.length > 0) return;
            unmatched.value++;
            if (rows.type === 'left') output.push(row.concat(padding), timestamp, kind);
          },
          close: () => finder.close(),
        };
      });
    },
  };
}
