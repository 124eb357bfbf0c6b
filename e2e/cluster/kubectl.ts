import type { Platform } from './platform.ts';
import { run } from './programs.ts';

export class Kubectl {
  readonly #command: string[];

  constructor(platform: Platform) {
    this.#command = [...platform.shell, 'kubectl'];
  }

  async run(...args: string[]): Promise<string> {
    return (await run`${this.#command} ${args}`).stdout;
  }

  async get<T>(...args: string[]): Promise<T> {
    return JSON.parse(await this.run('get', ...args, '--output=json'));
  }

  /** Takes YAML, JSON or a list of objects. */
  async apply(manifest: string | object[]): Promise<void> {
    const input =
      typeof manifest === 'string' ? manifest : JSON.stringify({ apiVersion: 'v1', kind: 'List', items: manifest });
    await run({ stdin: 'pipe', input })`${this.#command} apply --filename -`;
  }

  /** What a person would look at first after a failure. */
  async diagnose(): Promise<string> {
    const logs = ['logs', '--all-containers', '--timestamps', '--tail=80'];
    const pods = (await this.run('get', 'pods', '--output=name')).match(/\S+/g) ?? [];
    const commands = [
      ['get', 'streamjobs', '--all-namespaces', '--output=yaml'],
      ['get', 'pods,persistentvolumeclaims', '--output=wide'],
      ['events'],
      ...pods.flatMap((pod) => [
        [...logs, '--previous', pod],
        [...logs, pod],
      ]),
    ];
    const sections = [];
    for (const args of commands) {
      const { all } = await run({ all: true, reject: false })`${this.#command} ${args}`;
      sections.push(`$ kubectl ${args.join(' ')}\n${all}\n`);
    }
    return sections.join('\n');
  }
}
