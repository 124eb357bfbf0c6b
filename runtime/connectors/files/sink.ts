import type { FormatOption } from '../../formats/format.ts';
import type { Sink, SinkRecovery } from '../../sdk/connector.ts';
import { checkOptions, lineFormat } from './options.ts';
import { checkWritable, type FilesTransaction, openOutputFolder, publish } from './output-folder.ts';
import { PartNames } from './part-names.ts';
import { PartWriter } from './part-writer.ts';

export interface FilesSinkOptions<T> {
  /** A folder, local or `s3://`. Output that is not yet committed has a name that starts with `.`. */
  path: string;
  /** How each record becomes a line. JSON by default. */
  format?: FormatOption<T>;
}

async function recover(path: string, names: PartNames, recovery: SinkRecovery<FilesTransaction>): Promise<void> {
  const store = await recovery.openStore(path);
  for (const { transaction } of recovery.pending) {
    const { folder, files } = transaction;
    // Only a commit takes a pending file's hidden name away, and users move committed files elsewhere.
    for (const name of await publish(folder === store.url ? store : await recovery.openStore(folder), files)) {
      recovery.log.warn(`${folder}/${name} is gone: taking it as committed and then moved away`);
    }
  }
  const hidden = (await store.list(names.hiddenPrefix)).map(({ key }) => key);
  const isAbandoned = (name: string): boolean => names.epochOf(name) < recovery.epoch;
  await Promise.all([store.delete(hidden.filter(isAbandoned)), store.discardUploads(names.hiddenPrefix, isAbandoned)]);
}

export function filesSink<T = unknown>(options: FilesSinkOptions<T>): Sink<T, FilesTransaction> {
  checkOptions('files.sink', options, ['format']);
  const { path } = options;
  const format = lineFormat('files.sink', options.format);
  return {
    kind: 'files',
    check: (context) => checkWritable(path, context),
    recover: (recovery) => recover(path, new PartNames(recovery, format.name), recovery),
    async open(context) {
      return new PartWriter(await openOutputFolder(path, context), new PartNames(context, format.name), format);
    },
  };
}
