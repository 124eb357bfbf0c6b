/** Turns a job of Flink's into a StreamJob, and says what a person must still do. */
import { API_VERSION, KIND, parseManifest } from '../stream-job.ts';
import type { Configuration } from './configuration.ts';
import { importPodTemplate, importResources } from './import-pods.ts';
import { paramsFrom, Secrets } from './job-arguments.ts';
import { SECRET_NAME } from './keys.ts';
import { noticeLines } from './notices.ts';
import type { FlinkJob } from './resources.ts';
import { fieldOf, type Tree } from './spec-fields.ts';
import { translate } from './translate.ts';

export interface Imported {
  document: { apiVersion: string; kind: string; metadata: FlinkJob['metadata']; spec: Tree };
  toDo: string[];
  /** What has no counterpart, and needs none. */
  leftOut: string[];
}

const NO_STATE = "Weir cannot read Flink's savepoints";
const CARRIED = {
  spec: ['deploymentName', 'flinkConfiguration', 'serviceAccount', 'podTemplate', 'taskManager', 'job'],
  job: ['jarURI', 'entryClass', 'args', 'parallelism', 'state', 'upgradeMode', 'initialSavepointPath'],
  taskManager: ['resource', 'resources', 'replicas', 'podTemplate'],
};

function fieldsLeftOut(spec: FlinkJob['spec']): string[] {
  const others = (part: keyof typeof CARRIED, tree: Tree = {}): string[] =>
    Object.keys(tree)
      .filter((name) => !CARRIED[part].includes(name))
      .map((name) => (part === 'spec' ? `spec.${name}` : `spec.${part}.${name}`));
  const fields = [...others('spec', spec), ...others('job', spec.job), ...others('taskManager', spec.taskManager)];
  return fields.length > 0 ? [`${fields.join(', ')}: not carried over`] : [];
}

function portCode({ job }: FlinkJob['spec'], configMap: string): string {
  const jar = job?.jarURI?.replace(/[?].*/s, '').split(/[/@]/).at(-1);
  return `Port ${job?.entryClass ?? jar ?? 'the job'} to TypeScript or SQL, and put it in the ConfigMap ${configMap}, or in spec.job.code or spec.job.sql. Weir runs no Java or Python.`;
}

/** `configuration` and the pod template are whole: what a session cluster or the TaskManagers add is in them. */
export function importJob({ metadata, spec: flink }: FlinkJob, configuration: Configuration): Imported {
  const { job = {}, taskManager = {}, serviceAccount } = flink;
  const secrets = new Secrets(metadata.name);
  const { params, hasOthers } = paramsFrom(job.args ?? [], secrets);
  const configMap = `${metadata.name}-code`;
  const slots = Number(configuration.get('taskmanager.numberOfTaskSlots')) || 1;
  const podTemplate = serviceAccount
    ? { ...flink.podTemplate, spec: { ...flink.podTemplate?.spec, serviceAccountName: serviceAccount } }
    : flink.podTemplate;
  const typed = {
    job: { configMap: { name: configMap }, params: Object.keys(params).length > 0 ? params : undefined },
    parallelism: taskManager.replicas ? taskManager.replicas * slots : job.parallelism || undefined,
    upgrade: job.upgradeMode && { mode: job.upgradeMode },
    suspend: job.state === 'suspended' || undefined,
    resources: importResources(taskManager),
  };
  const withheld = { fromSavepoint: NO_STATE };
  const { spec, origins, notices, problems } = translate(typed, configuration, { winner: 'field', withheld });
  const whole = { ...spec, podTemplate: podTemplate && importPodTemplate(podTemplate, secrets) };
  // Through JSON, to drop what is undefined.
  const document = JSON.parse(JSON.stringify({ apiVersion: API_VERSION, kind: KIND, metadata, spec: whole }));
  parseManifest(document, origins);

  const lines = noticeLines(notices);
  const credentials = [...configuration.keys()].filter((key) => SECRET_NAME.test(key));
  const toDo = [
    portCode(flink, configMap),
    `The job starts with no state, as ${NO_STATE}${job.initialSavepointPath ? ', such as its initialSavepointPath' : ''}. Replay its input, or bootstrap a savepoint with weir/state.`,
    hasOthers &&
      'Give the rest of spec.job.args as spec.job.params: only those written --name value were carried over.',
    secrets.keys.size > 0 && `Create the Secret ${secrets.name} with the entries ${[...secrets.keys].join(', ')}.`,
    credentials.length > 0 &&
      `Put ${credentials.join(', ')} in a Secret, and name it in spec.storage.secretRef or in a param.`,
    !fieldOf(spec, 'storage') && 'Set spec.storage, unless the chart has a default storage.',
    job.upgradeMode === 'stateless' &&
      'spec.upgrade.mode is stateless, so each new revision starts empty. Remove it to keep the state.',
    serviceAccount && `The service account ${serviceAccount} must exist. It needs no rights in the cluster.`,
    flink.podTemplate && "Check spec.podTemplate, which was written for Flink's image and its paths.",
    ...problems.map((problem) => `Not carried over: ${problem}.`),
    ...lines
      .filter(({ kind }) => kind !== 'ignored')
      .map(({ message }) => `Check: ${message.replace(/(?<!\?)$/, '.')}`),
  ].filter((line) => typeof line === 'string');
  const ignored = lines.filter(({ kind }) => kind === 'ignored').map(({ message }) => message);
  return { document, toDo, leftOut: [...fieldsLeftOut(flink), ...ignored] };
}
