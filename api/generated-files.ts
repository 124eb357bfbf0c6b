import { stringify } from 'yaml';
import { savepointCrd, streamJobCrd } from './crd.ts';
import { fieldReference } from './field-reference.ts';
import { keyReference } from './flink/key-reference.ts';
import { grafanaDashboard, prometheusRules } from './monitoring-files.ts';

function generatedYaml(document: object): string {
  const yaml = stringify(document, { aliasDuplicateObjects: false, lineWidth: 0, version: '1.1' });
  return `# Generated from api/ by \`npm run generate\`.\n${yaml}`;
}

/** The text of each file that is made from the schemas, by its path in the repository. */
export function generatedFiles(): Record<string, string> {
  const crds = Object.entries({ streamjobs: streamJobCrd(), savepoints: savepointCrd() }).flatMap(([plural, crd]) => {
    const text = generatedYaml(crd);
    return ['crds', 'charts/weir/crds'].map((folder) => [`${folder}/${plural}.yaml`, text]);
  });
  return {
    ...Object.fromEntries(crds),
    'charts/weir/monitoring/rules.yaml': generatedYaml(prometheusRules()),
    'charts/weir/monitoring/dashboard.yaml': generatedYaml(grafanaDashboard()),
    'docs/flink-keys.md': keyReference(),
    'docs/streamjob.md': fieldReference(),
  };
}
