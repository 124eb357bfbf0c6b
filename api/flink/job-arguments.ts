/** What a Flink job is started with, less its secrets. */
import type { V1Container } from '@kubernetes/client-node';
import { SECRET_NAME } from './keys.ts';
import type { Tree } from './spec-fields.ts';

/** Credentials inside a URL or a JAAS line. */
const SECRET_TEXT = /:\/\/[^/@]*:[^/@]*@|(password|secret|token)\s*=/i;

/** Takes secrets out of what is printed, and remembers the entries of the Secret that must hold them. */
export class Secrets {
  readonly name: string;
  readonly keys = new Set<string>();

  constructor(jobName: string) {
    this.name = `${jobName}-secrets`;
  }

  referenceFor(name: string, value: string): Tree | undefined {
    if (!SECRET_NAME.test(name) && !SECRET_TEXT.test(value)) return undefined;
    const key = name.replaceAll(/[^-.\w]/g, '_');
    this.keys.add(key);
    return { secretKeyRef: { name: this.name, key } };
  }

  outOf({ env, ...container }: V1Container): V1Container {
    const variables = env?.map((variable) => {
      const valueFrom = variable.value && this.referenceFor(variable.name, String(variable.value));
      return valueFrom ? { name: variable.name, valueFrom } : variable;
    });
    return { ...container, env: variables };
  }
}

/** Reads `--name value` and `--name=value`, as Flink's ParameterTool does. */
export function paramsFrom(args: string[], secrets: Secrets): { params: Tree; hasOthers: boolean } {
  const params = new Map<string, unknown>();
  let hasOthers = false;
  for (let index = 0; index < args.length; index++) {
    const [, name, attached] = /^--([\w.-]+)(?:=(.*))?$/s.exec(args[index]!) ?? [];
    if (name === undefined) {
      hasOthers = true;
      continue;
    }
    const isSwitch = args[index + 1]?.startsWith('--') ?? true;
    const value = attached ?? (isSwitch ? 'true' : args[++index]!);
    params.set(name, secrets.referenceFor(name, value) ?? value);
  }
  return { params: Object.fromEntries(params), hasOthers };
}
