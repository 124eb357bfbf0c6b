import { Counter, Gauge, Registry } from 'prom-client';

type Labels = Record<string, string | number>;

/** The metrics of one scrape. Everything is counted elsewhere in plain numbers, and copied here when it is asked for. */
export class Scrape {
  readonly registry = new Registry();
  private readonly labelNames: string[];

  /** Any metric may have any of these labels. */
  constructor(labelNames: string[]) {
    this.labelNames = labelNames;
  }

  /** Values with the same labels add up, and one that is unknown is left out. */
  gauge(name: string, help: string, value: number | undefined, labels: Labels = {}): void {
    if (Number.isFinite(value)) this.metric(Gauge, name, help).inc(labels, value);
  }

  counter(name: string, help: string, value: number | undefined, labels: Labels = {}): void {
    if (Number.isFinite(value)) this.metric(Counter, `${name}_total`, help).inc(labels, Math.max(value!, 0));
  }

  private metric(Type: typeof Gauge | typeof Counter, name: string, help: string): Gauge {
    const { registry, labelNames } = this;
    return (registry.getSingleMetric(name) ?? new Type({ name, help, labelNames, registers: [registry] })) as Gauge;
  }
}

export function seconds(ms: number | undefined): number | undefined {
  return ms === undefined ? undefined : ms / 1000;
}
