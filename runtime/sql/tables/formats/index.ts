import type { Field } from '../../types.ts';
import type { TableOptions } from '../options.ts';
import { csv } from './csv.ts';
import { debeziumJson, json } from './json.ts';
import type { FormatKind, TableFormat } from './table-format.ts';

const FORMATS: Record<string, FormatKind> = { json, csv, 'debezium-json': debeziumJson };

/** The format that an option such as `value.format` names, with its own options, such as `value.json.*`. */
export function tableFormat(options: TableOptions, option: string, fields: readonly Field[]): TableFormat {
  options.required(option);
  const name = options.choice(option, Object.keys(FORMATS))!;
  return FORMATS[name]!.configure(options.below(prefixOf(option, name)), fields);
}

/** The names of the option itself and of all that go with its format. */
export function formatOptions(options: TableOptions, option: string): string[] {
  const name = options.choice(option, Object.keys(FORMATS));
  return [option, ...(name ? FORMATS[name]!.options.map((own) => prefixOf(option, name) + own) : [])];
}

function prefixOf(option: string, format: string): string {
  return `${option.replace(/format$/, '')}${format}.`;
}
