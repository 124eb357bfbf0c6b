import { inspect } from 'node:util';
import { type Format, type FormatOption, resolveFormat } from '../../formats/format.ts';
import { checkOptionNames } from '../../sdk/options.ts';

export function checkOptions(connector: string, options: { path: unknown }, others: readonly string[]): void {
  checkOptionNames(connector, options, ['path', ...others]);
  const { path } = options;
  // An empty path would silently mean the working folder.
  if (typeof path !== 'string' || path === '') {
    throw new TypeError(`${connector} needs a path, local or s3://, and was given ${inspect(path)}`);
  }
}

export function lineFormat<T>(connector: string, option: FormatOption<T> | undefined): Format<T> {
  const format = resolveFormat(option);
  if (format.binary) throw new TypeError(`${connector}: ${format.name} is a format of Kafka messages, not of files`);
  return format;
}
