/** Two stand-ins for nodes, each a network namespace with a small disk of its own. One has the job at a time. */
import { execa } from 'execa';
import type { Site } from './site.ts';
import { WeirRun } from './weir-run.ts';

const NETWORK = '10.77.0';
/** Of Kafka, MinIO and the proxy. */
export const SERVICES_HOST = `${NETWORK}.1`;
const DISK_BYTES = 2 ** 30;

function ip(command: string): Promise<unknown> {
  return execa('ip', command.split(' '));
}

/** Only for a process that has network and mount namespaces of its own. */
export async function makeNetwork(): Promise<void> {
  await execa`mount -t tmpfs tmpfs /run`;
  await ip('link set lo up');
  await ip('link add lan up address 02:00:00:00:00:01 type bridge');
  await ip(`address add ${SERVICES_HOST}/24 dev lan`);
}

export class Node extends WeirRun {
  readonly #name: string;

  static async make(site: Site, endpoint: string, number: number): Promise<Node> {
    const name = `node${number}`;
    const node = new Node(site, endpoint, name);
    await ip(`netns add ${name}`);
    await ip(`link add ${name} up master lan type veth peer name eth0 netns ${name}`);
    await ip(`-n ${name} address add ${NETWORK}.1${number}/24 dev eth0`);
    for (const link of ['lo', 'eth0']) await ip(`-n ${name} link set ${link} up`);
    await execa`mount -t tmpfs -o size=${DISK_BYTES} tmpfs ${node.volume}`;
    return node;
  }

  private constructor(site: Site, endpoint: string, name: string) {
    super(site, { name, endpoint, shell: ['nsenter', `--net=/run/netns/${name}`] });
    this.#name = name;
  }

  /** Its packets are dropped in silence. */
  async cutOff(): Promise<void> {
    await ip(`link set ${this.#name} nomaster`);
  }

  async reconnect(): Promise<void> {
    await ip(`link set ${this.#name} master lan`);
  }

  /** It fails if more than that is in use. */
  async resizeDisk(bytes = DISK_BYTES): Promise<void> {
    await execa`mount -o remount,size=${bytes} ${this.volume}`;
  }
}
