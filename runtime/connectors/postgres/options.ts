import { z } from 'zod';
import { validated } from '../../sdk/validated.ts';

export interface PostgresOptions {
  /** `postgresql://host:port/database`, with libpq's parameters such as `?sslmode=verify-full`. */
  url: string;
  username?: string;
  password?: string;
  /** `table` or `schema.table`. */
  table: string;
}

export interface PostgresReadOptions extends PostgresOptions {
  /** By default all of the table's. */
  columns?: readonly string[];
}

export interface PostgresLookupOptions extends PostgresReadOptions {
  /** The column to search, or several for a key that is an array. */
  key: string | readonly string[];
}

export interface PostgresSinkOptions extends PostgresOptions {
  /** The columns of a primary key or unique index. With it rows are replaced and deleted, and without it appended. */
  key?: string | readonly string[];
}

export interface PostgresSettings {
  /** With the credentials. */
  url: string;
  table: string;
  /** For the session, such as `TimeZone`. */
  session: Record<string, string>;
}

const text = z.string().min(1);
const names = z.preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(text).min(1));
const connection = z.strictObject({
  url: text.refine(
    (url) => /^postgres(ql)?:\/\/[^/]/.test(url) && URL.canParse(url),
    'expected postgresql://host:port/database, with one host',
  ),
  username: text.optional(),
  password: z.string().optional(),
  table: text,
});
const reading = connection.extend({ columns: names.optional() });

export const SCHEMAS = {
  source: reading,
  lookup: reading.extend({ key: names }),
  sink: connection.extend({ key: names.optional() }),
};

export function postgresSettings<Options extends PostgresOptions>(
  where: string,
  schema: z.ZodType<Options>,
  options: unknown,
): Options & PostgresSettings {
  const given = validated(where, schema, options);
  const url = new URL(given.url);
  if (given.username !== undefined) url.searchParams.set('user', given.username);
  if (given.password !== undefined) url.searchParams.set('password', given.password);
  url.searchParams.set('uselibpqcompat', 'true');
  return { ...given, url: url.href, session: { TimeZone: 'UTC' } };
}
