/** `spec.alerts` and `spec.metrics`. */
import { z } from 'zod';
import { ALERT_NAMES, ALERTS, type AlertDefinition, type AlertSettings, fieldOf, TEXT_OF } from './alerts.ts';
import { duration, size } from './fields.ts';

/** A job remembers a week, and a surge looks back three windows. */
const LONGEST_WINDOW_DAYS = 2;

const THRESHOLDS: Record<AlertDefinition['unit'], z.ZodType<number>> = {
  count: z.int32().min(1).max(30),
  duration: duration(1),
  size: size.refine((bytes) => bytes > 0, 'must be more than 0'),
  factor: z.number().min(1.1),
  share: z.number().min(0.01).max(1),
};

function tuning({ summary, measure, unit, threshold, windowMs }: AlertDefinition): z.ZodType {
  const usual = typeof threshold === 'number' ? TEXT_OF[unit === 'share' ? 'factor' : unit](threshold) : threshold.text;
  const window = duration(5000, LONGEST_WINDOW_DAYS).optional();
  return z
    .strictObject({
      enabled: z.boolean().default(true).describe('Whether it can fire.'),
      threshold: THRESHOLDS[unit].optional().describe(`${measure}. By default ${usual}.`),
      ...(windowMs && { window: window.describe(`How far it looks back. By default ${TEXT_OF.duration(windowMs)}.`) }),
    })
    .optional()
    .describe(`${summary}.`);
}

export const monitoringFields = {
  alerts: (
    z.strictObject(
      Object.fromEntries(ALERT_NAMES.map((name) => [fieldOf(name), tuning(ALERTS[name])])),
    ) as z.ZodType<AlertSettings>
  )
    .optional()
    .describe('Tunes the alerts, which are all on without it. Editing it restarts nothing.'),
  metrics: z
    .strictObject({
      flinkNames: z
        .boolean()
        .default(false)
        .describe("Also exports the checkpoint and restart metrics under Flink's names."),
    })
    .optional()
    .describe('What /metrics has. Editing it restarts nothing.'),
};
