import { execa } from 'execa';

/** One of Debian's. It takes root. */
export async function installPackage(name: string): Promise<void> {
  const apt = execa({ env: { DEBIAN_FRONTEND: 'noninteractive' }, stderr: 'inherit' });
  await apt`apt-get update -qq`;
  await apt`apt-get install -y -qq --no-install-recommends ${name}`;
}
