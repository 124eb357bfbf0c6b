/** The program of the pod that deletes a deleted job's state. Its argument is the root of the job's objects, as JSON. */
import { openStore } from '../storage/open-store.ts';
import { purgeState } from './purge.ts';

await purgeState(await openStore(JSON.parse(process.argv[2]!)));
