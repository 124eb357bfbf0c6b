import type { StopRequest } from '../../api/job-control.ts';
import type { PodAssignment, Revision } from '../../api/revision.ts';
import type { Ledger } from '../checkpoint/ledger.ts';
import type { Clock } from '../state/state-host.ts';
import type { ObjectStore } from '../storage/object-store.ts';
import type { Reporter } from '../supervisor/reporting.ts';
import type { Consent } from './compatibility.ts';
import type { JobStatus } from './job-status.ts';
import type { SavepointRequests } from './savepoint-requests.ts';
import type { WorkerPool } from './worker-pool.ts';

/** What a coordinator is told about its deployment. */
export interface Launch
  extends Consent,
    Pick<PodAssignment, 'deployment' | 'reset' | 'keepsCode' | 'needsState' | 'operatorLogsProblems'> {
  /** A local folder for savepoints on their way in or out. */
  scratch: string;
  /** The clock that the workers' TTLs go by. */
  clock: Clock;
}

/** What a coordinator gives to an epoch. */
export interface EpochSurroundings {
  revision: Revision;
  store: ObjectStore;
  /** Its head is this epoch's claim. */
  ledger: Ledger;
  pool: WorkerPool;
  status: JobStatus;
  savepoints: SavepointRequests;
  log: Reporter;
  clock: Clock;
  stopRequest(): StopRequest | undefined;
}
