/**
 * SQL's types, and how their values are held. Every value is plain data, and equal values are held alike.
 *
 * | Type                                | Held as                                                               |
 * | ----------------------------------- | --------------------------------------------------------------------- |
 * | NULL, of any type                   | null                                                                  |
 * | TINYINT to INT, FLOAT, DOUBLE       | number                                                                |
 * | BIGINT                              | an `Exact`                                                            |
 * | DECIMAL                             | an `Exact`: the value times 10^scale                                  |
 * | CHAR, VARCHAR; BINARY, VARBINARY    | string; Buffer                                                        |
 * | DATE; TIME                          | days since 1970; milliseconds since midnight                          |
 * | TIMESTAMP, TIMESTAMP_LTZ            | epoch milliseconds up to precision 3, else an `Exact` of nanoseconds  |
 * | INTERVAL_DAY_TIME; ..._YEAR_MONTH   | milliseconds; months                                                  |
 * | ARRAY, ROW; MAP                     | array; Map                                                            |
 */

/** A whole number: a number while it is a safe integer, and only then. Otherwise a bigint. */
export type Exact = number | bigint;

export type Row = unknown[];

export type SqlType = { nullable: boolean } & (
  | { name: 'NULL' | 'BOOLEAN' | 'TINYINT' | 'SMALLINT' | 'INT' | 'BIGINT' | 'FLOAT' | 'DOUBLE' | 'DATE' }
  | { name: 'INTERVAL_DAY_TIME' | 'INTERVAL_YEAR_MONTH' }
  | { name: 'DECIMAL'; precision: number; scale: number }
  /** STRING and BYTES are VARCHAR and VARBINARY of `UNBOUNDED_LENGTH`. */
  | { name: 'CHAR' | 'VARCHAR' | 'BINARY' | 'VARBINARY'; length: number }
  | { name: 'TIME' | 'TIMESTAMP' | 'TIMESTAMP_LTZ'; precision: number }
  | { name: 'ARRAY'; element: SqlType }
  | { name: 'MAP'; key: SqlType; value: SqlType }
  | { name: 'ROW'; fields: Field[] }
);

export const UNBOUNDED_LENGTH = 2 ** 31 - 1;

export interface Field {
  name: string;
  type: SqlType;
}
