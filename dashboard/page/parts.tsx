/** What the pages are built of. */
import type { ComponentChildren, VNode } from 'preact';
import { percent } from './format.ts';
import type { Live } from './live.ts';

export type Tone = 'good' | 'warn' | 'bad' | 'plain';

interface Parent {
  children?: ComponentChildren;
}

const TONES: Record<string, Tone> = {
  Running: 'good',
  Completed: 'good',
  Started: 'good',
  Upgraded: 'good',
  Rescaled: 'good',
  Restarting: 'warn',
  Restarted: 'warn',
  RollingBack: 'warn',
  Rewound: 'warn',
  Failed: 'bad',
  Refused: 'bad',
};

/** Of a phase, a checkpoint's status or an entry of the timeline. */
export function toneOf(word: string): Tone {
  return TONES[word] ?? 'plain';
}

export function Badge({ tone, children }: Parent & { tone: Tone }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Frame({
  live,
  heading,
  children,
}: Parent & { live: Live<unknown>; heading: ComponentChildren }): VNode {
  const isLive = live.data !== undefined && live.error === undefined;
  return (
    <>
      <header class="top">
        <img src="assets/icon.svg" alt="Weir" width="30" height="30" />
        {heading}
        <span class={`pulse ${isLive ? 'good' : 'warn'}`}>{isLive ? 'Live' : 'Connecting'}</span>
      </header>
      <main class={live.error && 'stale'}>
        {live.error && (
          <p class="notice warn wide" role="status">
            <strong>No fresh figures:</strong> {live.error}. This page keeps trying.
          </p>
        )}
        {children}
      </main>
    </>
  );
}

interface CardProps extends Parent {
  title: string;
  note?: ComponentChildren;
  width?: 'third' | 'half' | 'most' | 'wide';
}

export function Card({ title, note, width = 'half', children }: CardProps): VNode {
  return (
    <section class={`card ${width}`} aria-label={title}>
      <header>
        <h2>{title}</h2>
        <span class="muted">{note}</span>
      </header>
      {children}
    </section>
  );
}

export function Tile({ label, value, children }: Parent & { label: string; value: string }): VNode {
  return (
    <section class="card tile" aria-label={label}>
      <h2>{label}</h2>
      <b>{value}</b>
      <span class="muted">{children}</span>
    </section>
  );
}

export function Empty({ children }: Parent): VNode {
  return <p class="empty">{children}</p>;
}

export function Meter({ share, tone = 'plain' }: { share: number; tone?: Tone }): VNode {
  return (
    <span class={`meter ${tone}`}>
      <span class="track">
        <i style={{ width: percent(Math.min(share, 1)) }} />
      </span>
      <span>{percent(share)}</span>
    </span>
  );
}

export interface Column<T> {
  title: string;
  cell(row: T): ComponentChildren;
  isFigure?: boolean;
}

export function Table<T>({ columns, rows }: { columns: Column<T>[]; rows: T[] }): VNode {
  const classOf = ({ isFigure }: Column<T>): string | undefined => (isFigure ? 'figure' : undefined);
  return (
    <div class="scroll">
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th class={classOf(column)}>{column.title}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {columns.map((column) => (
                <td class={classOf(column)}>{column.cell(row)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
