import { execa } from 'execa';
import { type Browser, chromium } from 'playwright-core';
import { installPackage } from './apt.ts';

/** Without these it keeps calling its maker. */
const FLAGS = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'];

async function findChromium(): Promise<string> {
  return (await execa({ reject: false })`which chromium`).stdout;
}

/** Installs Debian's package if no `chromium` is on the PATH, which takes root. */
export async function startChromium(): Promise<Browser> {
  if (!(await findChromium())) await installPackage('chromium');
  return chromium.launch({ executablePath: await findChromium(), args: FLAGS });
}
