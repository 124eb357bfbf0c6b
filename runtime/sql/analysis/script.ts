/** Goes through a script's statements, and gives what it writes. */
import type { ExpressionEnvironment, UserFunction } from '../expression.ts';
import { quoteName } from '../expressions/type-families.ts';
import type { Relation } from '../planner/relation.ts';
import { locating, SqlError } from '../sql-error.ts';
import type { CreateFunction, CreateTable, Insert, Name, Statement } from '../syntax/ast.ts';
import { connectTable } from '../tables/index.ts';
import { type Context, lookUp } from './context.ts';
import { analyseInsert, type Output } from './inserts.ts';
import { analyseQuery, analyseView } from './queries.ts';
import { readSettings, type Settings } from './settings.ts';
import { Table, withLike } from './tables.ts';

export interface Script {
  environment: ExpressionEnvironment;
  settings: Settings;
  outputs: Output[];
}

class ScriptAnalysis implements Context, Script {
  readonly settings: Settings;
  readonly environment: ExpressionEnvironment & { functions: Map<string, UserFunction> };
  readonly catalog = new Map<string, Table | Relation>();
  readonly outputs: Output[] = [];
  private readonly written = new Set<Table>();

  constructor(settings: Settings) {
    this.settings = settings;
    this.environment = { timeZone: settings.timeZone, functions: new Map() };
  }

  /** A source that ends would not wait for rows that the same job is still to write. */
  readonly onRead = (table: Table, { text, at }: Name): void => {
    if (!this.written.has(table)) return;
    const connector = connectTable(table.withOptions([]).definition);
    if (connector.lookup || !connector.source().bounded) return;
    throw new SqlError(
      `all inserts run at once, so this would miss the rows written to ${quoteName(text)}: make it a view`,
      at,
    );
  };

  createFunction({ name, parameters, returns }: CreateFunction, run: UserFunction['run']): void {
    const key = name.text.toUpperCase();
    if (this.environment.functions.has(key))
      throw new SqlError(`there is already a function ${name.text}: rename one`, name.at);
    this.environment.functions.set(key, { parameters: parameters.map(({ type }) => type), returns, run });
  }

  create({ text, at }: Name, ifNotExists: boolean, make: () => Table | Relation): void {
    if (!this.catalog.has(text)) this.catalog.set(text, locating(at, make));
    else if (!ifNotExists) throw new SqlError(`there is already a table or view ${quoteName(text)}: rename one`, at);
  }

  createTable(statement: CreateTable): void {
    const { name, ifNotExists, like, query } = statement;
    const rows = query && analyseQuery(query, this);
    const selected = rows?.columns.map((column) => ({ name: { text: column.name, at: name.at }, type: column.type }));
    const own = { ...statement, columns: selected ?? statement.columns };
    const whole = like ? withLike(own, this.table(like.table).statement, like.excluded) : own;
    this.create(name, ifNotExists, () => new Table(whole, this.environment));
    if (query) this.insert({ kind: 'insert', table: name, hints: [], query }, rows);
  }

  insert(insert: Insert, given?: Relation): void {
    const table = this.table(insert.table);
    const rows = given ?? analyseQuery(insert.query, this);
    this.outputs.push(locating(insert.table.at, () => analyseInsert(insert, table, rows, this)));
    this.written.add(table);
  }

  private table(name: Name): Table {
    const found = lookUp(this, name);
    if (found instanceof Table) return found;
    throw new SqlError(`${quoteName(name.text)} is a view: name a table here`, name.at);
  }
}

/** `implementationOf` gives the code of a function that the script declares. */
export function analyseScript(
  statements: Statement[],
  implementationOf: (name: string) => UserFunction['run'],
): Script {
  const script = new ScriptAnalysis(readSettings(statements));
  for (const statement of statements) {
    if (statement.kind === 'table') script.createTable(statement);
    else if (statement.kind === 'insert') script.insert(statement);
    else if (statement.kind === 'function')
      script.createFunction(statement, implementationOf(statement.name.text.toUpperCase()));
    else if (statement.kind === 'view') {
      const { alias, ifNotExists, query } = statement;
      script.create(alias.name, ifNotExists, () => analyseView(alias, query, script));
    } else if (statement.kind === 'drop') {
      if (!statement.ifExists) lookUp(script, statement.name);
      script.catalog.delete(statement.name.text);
    }
  }
  if (script.outputs.length > 0) return script;
  throw new SqlError('the script writes nothing: add INSERT INTO a table SELECT ...', { line: 1, column: 1 });
}
