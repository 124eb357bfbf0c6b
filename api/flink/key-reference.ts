/** The reference page of Flink's keys, from the table that translates them. */
import { code, table } from '../field-reference.ts';
import { IGNORED, MAPPINGS, namesOf } from './keys.ts';

const cell = (names: string[]): string => names.map(code).join('<br>');

export function keyReference(): string {
  const mapped = MAPPINGS.map(({ keys, field, note = '', caution }) => [
    cell(keys),
    cell(keys.flatMap((key) => namesOf(key).slice(1))),
    code(field),
    note,
    caution ? 'yes' : '',
  ]);
  const ignored = IGNORED.map(([why, names]) => [cell(names.split(' ')), why]);
  return `<!-- Generated from api/ by \`npm run generate\`. -->
# Flink's keys

What \`spec.flinkConfiguration\`, \`-D\` and \`weir import\` make of each key. The rules are in
[Coming from Flink](from-flink.md#configuration), and the fields in the [StreamJob reference](streamjob.md).

## Keys that set a field

A key that "warns" does so for a value that makes the job less safe, moves its state or cannot be applied.

${table(['Key', 'Other names', 'Field of the spec', 'How', 'Warns'], mapped)}

## Keys that are ignored

Any other key is listed as ignored. These are listed with a reason.

${table(['Keys', 'Why'], ignored)}
`;
}
