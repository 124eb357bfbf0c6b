import { filesSink } from './sink.ts';
import { filesSource } from './source.ts';

export type { FilesSinkOptions } from './sink.ts';
export type { FilesSourceOptions } from './source.ts';

/** Files of one record a line, in a local folder or on S3. */
export const files = { source: filesSource, sink: filesSink };
