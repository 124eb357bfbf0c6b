// Preloaded into a command, which may end too soon to be sampled. As TypeScript it would load the type stripper too.
import { readFileSync, writeSync } from 'node:fs';

process.on('exit', () => writeSync(2, `\n${/VmHWM.*/.exec(readFileSync('/proc/self/status', 'utf8'))}\n`));
