import { setFlagsFromString } from 'node:v8';

/**
 * For a process that lives long and does little. V8 would otherwise let its heap grow, over half an hour, to several
 * times what is alive. Call it after start-up, which a growing heap makes quicker.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=25');
}
