/** The joins with FOR SYSTEM_TIME AS OF. */
import type { Expression } from '../expression.ts';
import { SqlError } from '../sql-error.ts';
import { asUpserts } from './changelogs.ts';
import { columnOf, columnsIn, comparisonsOf, covers, isCall, shifted, timeOf } from './expression-tree.ts';
import { type Equality, type JoinPlan, keepsRight, keyColumnsOf } from './joining.ts';
import type { JoinClause, RelationOf } from './relation.ts';

export function tableJoin(clause: JoinClause, asOf: Expression, equalities: Equality[]): JoinPlan {
  const { at, type, left, right } = clause;
  const time = timeOf(asOf, left.columns);
  if (time === undefined) {
    throw new SqlError(
      'FOR SYSTEM_TIME AS OF takes a time attribute of the left side: a column with a WATERMARK, or one declared AS PROCTIME()',
      at,
    );
  }
  if (keepsRight(type)) throw new SqlError('a join with FOR SYSTEM_TIME AS OF is a JOIN or a LEFT JOIN', at);
  if (right.kind === 'project' && right.input.kind === 'scan' && right.input.table.lookup) {
    if (time === 'processing') return lookupJoin(clause, right, equalities);
    throw new SqlError(
      'a look-up sees the table as it is now: write FOR SYSTEM_TIME AS OF a column declared AS PROCTIME()',
      at,
    );
  }
  const key = right.keys.find((columns) => covers(keyColumnsOf(equalities, 'right'), columns));
  if (key === undefined) throw new SqlError(missingKey(clause), at);
  const pairs = key.map((column) => equalities.find((pair) => columnOf(pair.right) === column)!);
  const inputs = [left, asUpserts(right, key)];
  if (time === 'processing') return { method: { name: 'latest' }, pairs, inputs };

  const version = right.columns.findIndex((column) => column.time === 'event');
  if (version < 0) {
    throw new SqlError(
      'a join by event time needs a WATERMARK on the table too. For its latest version, join AS OF a column declared AS PROCTIME()',
      at,
    );
  }
  if (right.columns[version]!.type.name !== asOf.type.name) {
    throw new SqlError('the two time attributes must both be TIMESTAMP, or both TIMESTAMP_LTZ', at);
  }
  if (right.updatedBy && !right.paired) {
    throw new SqlError('the versions of a table cannot be filtered: put the condition into the ON of this join', at);
  }
  return { method: { name: 'temporal', columns: [columnOf(asOf)!, version] }, pairs, inputs };
}

function missingKey({ right }: JoinClause): string {
  const [key] = right.keys;
  if (key) return `ON must compare the table's whole key with =: ${key.map((i) => right.columns[i]!.name).join(', ')}`;
  return (
    'the table of a temporal join needs a key: declare PRIMARY KEY (...) NOT ENFORCED, ' +
    'or join a view that keeps the last row of each key with ROW_NUMBER()'
  );
}

/** The database compares in its own way, so every condition is checked again on the rows that it finds. */
function lookupJoin(clause: JoinClause, right: RelationOf<'project'>, equalities: Equality[]): JoinPlan {
  const { table } = right.input as RelationOf<'scan'>;
  const width = clause.left.columns.length;
  const constants = clause.conditions
    .flatMap(comparisonsOf)
    .filter(({ operator, a, b }) => operator === '=' && b.kind === 'literal' && columnsIn([a]).every((i) => i >= width))
    .map(({ a, b }) => ({ left: b, right: shifted(a, -width), nullSafe: false }));
  const pairs = [...equalities, ...constants].flatMap(({ left, right: compared, nullSafe }): Equality[] => {
    const column = isCall(compared, 'CAST') && !('length' in compared.args[0]!.type) ? compared.args[0]! : compared;
    const isStored = column.kind === 'column' && right.expressions[column.index]!.kind === 'column';
    return isStored && !nullSafe ? [{ left, right: column, nullSafe, condition: column }] : [];
  });
  if (pairs.length === 0) {
    throw new SqlError(`ON must compare a column of ${table.definition.name} with =, to look rows up by`, clause.at);
  }
  const keyColumns = pairs.map((pair) => columnOf(pair.right)!);
  return { method: { name: 'lookup', table, keyColumns }, pairs, inputs: [clause.left] };
}
