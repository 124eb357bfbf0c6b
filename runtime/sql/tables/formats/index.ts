import type { Field } from '../../types.ts';
import type { TableOptions } from '../options.ts';
import { avroConfluent } from './avro.ts';
import { csv } from './csv.ts';
import { debeziumJson, json } from './json.ts';
import type { FormatKind, TableFormat } from './table-format.ts';

const FORMATS: Record<string, FormatKind> = {
  json,
  csv,
  'debezium-json': debeziumJson,
  'avro-confluent': avroConfluent,
};

function chosen(options: TableOptions, option: string): { kind: FormatKind; prefix: string } | undefined {
  const name = options.choice(option, Object.keys(FORMATS));
  return name === undefined ? undefined : { kind: FORMATS[name]!, prefix: `${option.replace(/format$/, '')}${name}.` };
}

/** The format that an option such as `value.format` names, with its own options, such as `value.json.*`. */
export function tableFormat(options: TableOptions, option: string, fields: readonly Field[]): TableFormat {
  options.required(option);
  const { kind, prefix } = chosen(options, option)!;
  return kind.configure(options.below(prefix), fields);
}

/** Like `allow`, and also allows the options of the formats that `formatOptions` name. */
export function allowWithFormats(
  options: TableOptions,
  formatOptions: readonly string[],
  known: readonly string[],
  refused: Record<string, string>,
): void {
  const formats = formatOptions.flatMap((option) => chosen(options, option) ?? []);
  const theirs = formats.flatMap(({ kind, prefix }) => kind.options.map((name) => prefix + name));
  const theirRefused = formats.flatMap(({ kind, prefix }) =>
    Object.entries(kind.refused ?? {}).map(([name, cure]) => [prefix + name, cure]),
  );
  options.allow([...formatOptions, ...theirs, ...known], { ...refused, ...Object.fromEntries(theirRefused) });
}
