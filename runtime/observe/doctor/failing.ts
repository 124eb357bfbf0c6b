import { ALERTS, TEXT_OF } from '../../../api/alerts.ts';
import type { Finding, JobFigures } from '../../../api/diagnostics.ts';
import { recentRestarts } from '../alert-measures.ts';

/** The job is down, or has kept going down and is only just up again. */
export function failing(figures: JobFigures): Finding[] {
  const { job, exceptions, time } = figures;
  const windowMs = ALERTS.RestartLoop.windowMs!;
  const restarts = recentRestarts(figures, windowMs);
  const last = exceptions.at(-1);
  const isDown = ['Starting', 'Refused', 'Restarting', 'Failed'].includes(job.phase);
  if (last === undefined || !(isDown || (restarts >= 3 && time - last.time < 60_000))) return [];
  const isOutage = last.reason.endsWith('Unreachable') || last.reason === 'CheckpointFailed';
  return [
    {
      cause: 'Failing',
      summary: `The job fails with ${last.reason}: ${last.message}`,
      evidence: [
        `Its phase is ${job.phase}, and it has restarted ${restarts} times in the last ${TEXT_OF.duration(windowMs)}.`,
        `This error has come ${last.occurrences} times in a row.`,
      ],
      fixes: isOutage
        ? [
            'Bring back the service that the error names, or the way to it. The job then carries on from its last checkpoint.',
          ]
        : [
            'Fix what the error names and apply the new version. It carries on from the last checkpoint.',
            'If one bad record is the cause and can be lost, weir skip passes it.',
          ],
      avoid: ['Resetting the state: it loses data and leaves the cause in place.'],
    },
  ];
}
