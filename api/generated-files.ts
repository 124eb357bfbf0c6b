import { stringify } from 'yaml';
import { savepointCrd, streamJobCrd } from './crd.ts';
import { fieldReference } from './field-reference.ts';

/** The text of each file that is made from the schemas, by its path in the repository. */
export function generatedFiles(): Record<string, string> {
  const crds = Object.entries({ streamjobs: streamJobCrd(), savepoints: savepointCrd() }).flatMap(([plural, crd]) => {
    const yaml = stringify(crd, { aliasDuplicateObjects: false, lineWidth: 0, version: '1.1' });
    const text = `# Generated from api/ by \`npm run generate\`.\n${yaml}`;
    return ['crds', 'charts/weir/crds'].map((folder) => [`${folder}/${plural}.yaml`, text]);
  });
  return {
    ...Object.fromEntries(crds),
    'docs/streamjob.md': fieldReference(),
  };
}
