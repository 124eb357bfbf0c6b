/** What the chart tells the operator. */
import { z } from 'zod';
import { duration } from '../../api/fields.ts';
import { resourcesSchema, storageSchema } from '../../api/spec.ts';

const settingsSchema = z.strictObject({
  lease: z.string(),
  /** All of them when empty. */
  namespaces: z.array(z.string()),
  watchSecrets: z.boolean(),
  nodes: z
    .strictObject({ lossTimeout: duration(1000), drainTimeout: duration() })
    .transform(({ lossTimeout, drainTimeout }) => ({ nodeLossMs: lossTimeout, drainMs: drainTimeout })),
  defaults: z.strictObject({
    image: z.string(),
    imagePullPolicy: z.string().optional(),
    imagePullSecrets: z.array(z.strictObject({ name: z.string() })).optional(),
    storage: storageSchema.optional(),
    resources: resourcesSchema.optional(),
  }),
});

export type Settings = z.output<typeof settingsSchema>;

export function readSettings(json: string | undefined): Settings {
  if (!json) throw new Error('WEIR_OPERATOR_SETTINGS is not set. The chart sets it: helm install weir charts/weir');
  const { data, error } = settingsSchema.safeParse(JSON.parse(json));
  if (error) throw new Error(`The chart's values are invalid:\n${z.prettifyError(error)}`);
  return data;
}
