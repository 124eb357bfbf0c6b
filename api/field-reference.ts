/** The reference page of the StreamJob, from the same schemas as the CRD. */
import { type SchemaNode, structuralSchema } from './crd.ts';
import { specSchema } from './spec.ts';
import { statusSchema } from './status.ts';
import { API_VERSION, KIND } from './stream-job.ts';

export const code = (text: unknown): string => `\`${text}\``;

function typeOf(node: SchemaNode): string {
  if (node.enum) return node.enum.map(code).join(', ');
  if (node.items) return 'list';
  return node.additionalProperties ? 'map' : (node.title ?? node.type!);
}

function specRows(parent: SchemaNode, prefix = ''): string[][] {
  return Object.entries(parent.properties ?? {}).flatMap(([name, node]) => {
    const unset = parent.required?.includes(name) ? 'required' : '';
    const row = [code(prefix + name), typeOf(node), node.default === undefined ? unset : code(node.default)];
    return [[...row, node.description!], ...specRows(node, `${prefix}${name}.`)];
  });
}

function statusRows(parent: SchemaNode): string[][] {
  return Object.entries(parent.properties!).map(([name, node]) => {
    const members = (node.items ?? node).properties;
    const holds = members
      ? `${node.items ? 'list of ' : ''}${code(`{ ${Object.keys(members).join(', ')} }`)}`
      : typeOf(node);
    return [code(name), holds, node.description!];
  });
}

export function table(header: string[], rows: string[][]): string {
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

export function fieldReference(): string {
  return `<!-- Generated from api/ by \`npm run generate\`. -->
# StreamJob

The same file works with \`kubectl apply -f\` and with \`weir run\`. Only \`spec.job\` is required, and
\`spec.storage\` on a cluster whose chart sets no default. [Operations](operations.md) covers everyday tasks.

\`\`\`yaml
apiVersion: ${API_VERSION}
kind: ${KIND}
metadata:
  name: totals
spec:
  job:
    configMap: { name: totals-code }
    params:
      brokers: kafka:9092
      password: { secretKeyRef: { name: kafka, key: password } }
  parallelism: 2
  checkpoint: { interval: 10s }
  restart: { strategy: fixed-delay, attempts: 3, delay: 10s }
  state: { volume: { size: 10Gi, storageClassName: local } }
  storage: { url: s3://streams/prod, endpoint: http://minio:9000, secretRef: { name: s3 } }
\`\`\`

## Spec

\`job\` takes exactly one of \`code\`, \`sql\`, \`configMap\`, \`url\` and \`path\`. A duration is milliseconds or text such as
\`500ms\`, \`10s\`, \`5min\` or \`1h30m\`, up to 24 days. A size is bytes or text such as \`64mb\` or \`256Mi\`, in powers
of 1024. A quantity is Kubernetes' own.

${table(['Field', 'Type', 'Default', 'Meaning'], specRows(structuralSchema(specSchema)))}

## Status

${table(['Field', 'Holds', 'Meaning'], statusRows(structuralSchema(statusSchema)))}

| Condition | True when |
| --- | --- |
| \`Ready\` | The applied generation has completed a checkpoint, and is running or finished. Otherwise it says why not. |
| \`UpgradeBlocked\` | The applied generation was refused or rolled back. The version before it, if any, runs on. |
`;
}
