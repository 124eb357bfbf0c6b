/** What is wrong with the job, and what has befallen it. */
import type { VNode } from 'preact';
import type { Finding, JobDiagnostics } from '../../api/diagnostics.ts';
import { moment } from './format.ts';
import { Badge, Card, Empty, toneOf } from './parts.tsx';

function Advice({ title, lines, isOrdered }: { title: string; lines: string[]; isOrdered?: boolean }): VNode | null {
  const List = isOrdered ? 'ol' : 'ul';
  if (lines.length === 0) return null;
  return (
    <div>
      <h3>{title}</h3>
      <List>
        {lines.map((line) => (
          <li>{line}</li>
        ))}
      </List>
    </div>
  );
}

function Diagnosis({ finding, isRoot }: { finding: Finding; isRoot: boolean }): VNode {
  return (
    <details class="notice warn" open={isRoot}>
      <summary>
        <strong>{isRoot ? 'Root cause' : 'Also'}:</strong> {finding.summary}
      </summary>
      <div class="advice">
        <Advice title="Evidence" lines={finding.evidence} />
        <Advice title="Fixes, in order" lines={finding.fixes} isOrdered />
        <Advice title="Avoid" lines={finding.avoid} />
      </div>
    </details>
  );
}

export function Health({ alerts, findings, job }: JobDiagnostics): VNode {
  return (
    <section class="health wide" aria-label="Health">
      {alerts.map(({ name, severity, message }) => (
        <p class={`notice ${severity === 'critical' ? 'bad' : 'warn'}`} key={name}>
          <strong>{name}:</strong> {message}
        </p>
      ))}
      {findings.map((finding, index) => (
        <Diagnosis finding={finding} isRoot={index === 0} key={`${finding.cause} ${finding.step}`} />
      ))}
      {alerts.length + findings.length === 0 && job.phase === 'Running' && (
        <p class="notice good">
          <strong>Healthy.</strong> No alert fires, and the doctor finds nothing.
        </p>
      )}
    </section>
  );
}

export function Timeline({ timeline }: JobDiagnostics): VNode {
  return (
    <Card title="Timeline" note="newest first">
      <ol class="timeline scroll">
        {timeline.toReversed().map(({ time, type, message }) => (
          <li class={toneOf(type)}>
            <strong>{type}</strong> <time class="muted">{moment(time)}</time>
            <p>{message}</p>
          </li>
        ))}
      </ol>
      {timeline.length === 0 && <Empty>The job has not started yet.</Empty>}
    </Card>
  );
}

export function Exceptions({ exceptions }: JobDiagnostics): VNode {
  return (
    <Card title="Exceptions" note="of this deployment">
      <div class="scroll">
        {exceptions.toReversed().map(({ time, reason, message, occurrences }) => (
          <div class="exception">
            <Badge tone="bad">{reason}</Badge>{' '}
            <time class="muted">
              {moment(time)}
              {occurrences > 1 && `, ${occurrences} times in a row`}
            </time>
            <pre>{message}</pre>
          </div>
        ))}
      </div>
      {exceptions.length === 0 && <Empty>Nothing has failed.</Empty>}
    </Card>
  );
}
