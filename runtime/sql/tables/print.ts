import { blackhole as discard } from '../../connectors/blackhole.ts';
import { printLines } from '../../connectors/print.ts';
import type { Sink } from '../../sdk/connector.ts';
import type { TableConnector } from '../table.ts';
import type { Field, Row, SqlType } from '../types.ts';
import { checkMetadata, physicalColumns } from './columns.ts';
import { textWriter } from './formats/scalar-text.ts';
import type { TableOptions } from './options.ts';

/** As Java's own classes print themselves. */
function valuePrinter(type: SqlType): (value: never) => string {
  const write = textWriter(type, { separator: 'T', plainDecimals: true });
  switch (type.name) {
    case 'ROW': {
      const fields = rowPrinter(type.fields);
      return (row) => `+I${fields(row)}`;
    }
    case 'ARRAY': {
      const element = printer(type.element);
      return (array: unknown[]) => `[${array.map(element).join(', ')}]`;
    }
    case 'MAP': {
      const [key, value] = [printer(type.key), printer(type.value)];
      return (map: Map<unknown, unknown>) =>
        `{${[...map].map((entry) => `${key(entry[0])}=${value(entry[1])}`).join(', ')}}`;
    }
    case 'BINARY':
    case 'VARBINARY':
      return (bytes: Buffer) => `[${Int8Array.from(bytes).join(', ')}]`;
    case 'TIME':
    case 'TIMESTAMP':
    case 'TIMESTAMP_LTZ':
      return (value) =>
        write(value)
          .replace(/(?<=\.)\d+/, (digits) => digits.padEnd(Math.ceil(digits.length / 3) * 3, '0'))
          .replace(/:00$/, '');
    default:
      return write;
  }
}

function printer(type: SqlType): (value: unknown) => string {
  const print = valuePrinter(type);
  return (value) => (value === null ? 'null' : print(value as never));
}

function rowPrinter(fields: readonly Field[]): (row: Row) => string {
  const printers = fields.map(({ type }) => printer(type));
  return (row) => `[${printers.map((print, index) => print(row[index])).join(', ')}]`;
}

function sinkOnly(options: TableOptions, create: () => Sink<Row>): TableConnector {
  checkMetadata(options.table, 'written');
  return {
    source() {
      throw options.error("its connector can only be written to. To make up rows, use 'datagen'");
    },
    sink: () => ({ accepts: 'retract', create }),
  };
}

export function print(options: TableOptions): TableConnector {
  options.allow(['print-identifier', 'standard-error']);
  const stream = options.flag('standard-error') ? 'stderr' : 'stdout';
  const identifier = options.text('print-identifier');
  const prefix = identifier ? `${identifier}> ` : '';
  const printRow = rowPrinter(physicalColumns(options.table));
  return sinkOnly(options, () => printLines((row, kind) => prefix + kind + printRow(row), stream));
}

export function blackhole(options: TableOptions): TableConnector {
  options.allow([]);
  return sinkOnly(options, discard);
}
