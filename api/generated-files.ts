import { stringify } from 'yaml';
import { streamJobCrd } from './crd.ts';
import { fieldReference } from './field-reference.ts';

/** The text of each file that is made from the schemas, by its path in the repository. */
export function generatedFiles(): Record<string, string> {
  const yaml = stringify(streamJobCrd(), { aliasDuplicateObjects: false, lineWidth: 0, version: '1.1' });
  const crd = `# Generated from api/ by \`npm run generate\`.\n${yaml}`;
  return {
    'crds/streamjobs.yaml': crd,
    'charts/weir/crds/streamjobs.yaml': crd,
    'docs/streamjob.md': fieldReference(),
  };
}
