/**
 * Deployments that follow the job API's rules over one ledger, a step to a tick. What one does depends on the last word
 * of its code: `broken` does not compile, `renamed` orphans state, `crashes` fails before its first checkpoint, `sours`
 * after some, and `migrates` too, but leaves state that other code cannot read.
 */
const WRITING = ['Restoring', 'Running', 'Restarting', 'Stopping'];
const SAVEPOINT_TICKS = 3;

export class FakeLedger {
  head;
  claimants = new Set();
  /** The code of each deployment that took the job over, in order. */
  activations = [];
  /** The code of each that began with no state although there was some. */
  emptyStarts = [];
  resets = new Set();
  checkpoint = 0;
  isMigrated = false;
  isReachable = true;
  savepoints = 0;
  lastSavepoint;
  exports = new Map();
}

export class FakeJob {
  constructor(id, release, ledger, platform) {
    this.release = release;
    this.code = release.code.text;
    this.kind = this.code.split(' ').at(-1);
    this.ledger = ledger;
    this.platform = platform;
    this.createdAt = platform.time;
    const { revision, consent } = release;
    const launch = { deployment: id, revision: revision.id, parallelism: revision.parallelism, reset: consent.reset };
    this.report = { ...launch, phase: 'Starting', restarts: 0, hasCheckpointed: false, workers: [] };
    this.checkpoints = 0;
  }

  get isWriting() {
    return WRITING.includes(this.report.phase);
  }

  follow({ predecessor, requestId }) {
    this.leader = predecessor;
    this.handOverId ??= requestId;
    this.report.following ??= 'Restoring';
  }

  activate() {
    const { ledger, report, release } = this;
    if (report.phase !== 'Standby') return;
    const refusal = this.#refusal();
    if (refusal) return this.#become('Refused', refusal);
    const { reset } = release.consent;
    if (reset && !ledger.resets.has(reset)) {
      if (ledger.checkpoint > 0) ledger.emptyStarts.push(this.code);
      ledger.resets.add(reset);
      ledger.isMigrated = false;
    }
    ledger.head = report.deployment;
    ledger.claimants.add(report.deployment);
    ledger.activations.push(this.code);
    for (const other of this.platform.deployments.values()) if (other.isWriting) other.report.phase = 'Superseded';
    report.phase = 'Restoring';
  }

  stop({ requestId }) {
    if (this.report.phase === 'Running') {
      this.stopId = requestId;
      this.report.phase = 'Stopping';
    } else if (['Starting', 'Standby', 'Restoring', 'Restarting'].includes(this.report.phase)) {
      this.report.phase = 'Stopped';
      if (this.ledger.head === this.report.deployment) this.ledger.stopped = this.ledger.head;
    }
  }

  savepoint(request) {
    const known = this.savepoints().find(({ requestId }) => requestId === request.requestId);
    if (!known) this.pending = [...(this.pending ?? []), { ...request, state: 'Pending' }];
    return known ?? this.pending.at(-1);
  }

  retain({ requestId, count, before = '' }) {
    const all = [...this.ledger.exports.values()].filter(({ state }) => state === 'Completed');
    const kept = all.slice(-count).filter((one) => one === all.at(-1) || one.time >= before);
    this.report.retention = { requestId, kept: kept.map(({ target: path, time }) => ({ path, time })) };
  }

  savepoints() {
    return [...this.ledger.exports.values(), ...(this.pending ?? [])];
  }

  step() {
    const { report, ledger, platform } = this;
    if (report.phase === 'Starting') this.#start();
    else if (!ledger.isReachable && this.isWriting) this.#become('Restarting', ['StorageUnreachable', 'no answer']);
    else if (report.phase === 'Standby') this.#catchUp();
    else if (report.phase === 'Restarting') report.phase = 'Restoring';
    else if (report.phase === 'Restoring')
      Object.assign(report, { phase: 'Running', processingSince: report.processingSince ?? platform.time });
    else if (report.phase === 'Running') this.#work();
    else if (report.phase === 'Stopping') {
      const path = `savepoint-${++ledger.savepoints}`;
      ledger.lastSavepoint = { path, time: platform.time, checkpointId: ledger.checkpoint, requestId: this.stopId };
      ledger.stopped = report.deployment;
      Object.assign(report, { phase: 'Stopped', processingUntil: platform.time });
    }
    report.lastSavepoint = ledger.lastSavepoint;
  }

  #start() {
    const { ledger, report } = this;
    if (!ledger.isReachable) return this.#become('Starting', ['StorageUnreachable', 'no answer']);
    if (ledger.claimants.has(report.deployment)) {
      const isHead = ledger.head === report.deployment;
      return this.#become(!isHead ? 'Superseded' : ledger.stopped === ledger.head ? 'Stopped' : 'Restarting');
    }
    const refusal = this.#refusal();
    this.#become(refusal ? 'Refused' : 'Standby', refusal);
  }

  #refusal() {
    const { reset } = this.release.consent;
    if (this.kind === 'broken') return ['CodeInvalid', 'job.ts:1:1: no'];
    if (reset && !this.ledger.resets.has(reset)) return undefined;
    if (this.kind === 'renamed' && this.ledger.checkpoint > 0 && !this.release.consent.dropState.includes('totals'))
      return ['StateIncompatible', 'the job no longer has the stored state of step "totals"'];
    if (this.ledger.isMigrated && this.kind !== 'migrates') return ['StateIncompatible', 'the state has version 2'];
    return undefined;
  }

  #catchUp() {
    const leader = this.platform.deployments.get(this.leader);
    if (!leader || this.kind === 'slow') return;
    this.report.following = 'CaughtUp';
    if (!this.handOverId) return;
    if (leader.report.phase === 'Stopped') this.activate();
    else leader.stop({ requestId: this.handOverId });
  }

  #work() {
    const { report, ledger, kind } = this;
    if (kind === 'crashes' || (['sours', 'migrates'].includes(kind) && this.checkpoints >= 3)) {
      this.#become('Restarting', ['WorkerFailed', 'no luck']);
      report.fault = { ...report.problem, occurrences: (report.fault?.occurrences ?? 0) + 1 };
      return;
    }
    this.checkpoints++;
    ledger.checkpoint++;
    ledger.isMigrated ||= kind === 'migrates';
    report.lastCheckpoint ??= {
      id: ledger.checkpoint,
      time: this.platform.time,
      durationMs: 1,
      uploadedBytes: 1,
      fullBytes: 1,
    };
    Object.assign(report, { hasCheckpointed: true, problem: undefined });
    const exporting = [...ledger.exports.values()].find(({ state }) => state === 'Exporting');
    const next = exporting ? undefined : this.pending?.shift();
    if (next)
      ledger.exports.set(next.requestId, {
        ...next,
        state: 'Exporting',
        checkpointId: ledger.checkpoint,
        time: this.platform.time,
      });
    if (exporting && ledger.checkpoint - exporting.checkpointId >= SAVEPOINT_TICKS) exporting.state = 'Completed';
  }

  #become(phase, problem) {
    this.report.phase = phase;
    this.report.problem = problem && {
      reason: problem[0],
      message: problem[1],
      time: this.platform.time,
      occurrences: 1,
    };
  }
}
