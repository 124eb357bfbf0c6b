/** What the job, its feed and its check agree on. */
export interface Order {
  id: number;
  customer: string;
  amount: number;
  time: number;
}

export const TOPICS = { orders: 'chaos-orders', totals: 'chaos-totals', reminders: 'chaos-reminders' } as const;
export const PARTITIONS = 4;
export const WINDOW_MS = 2000;
export const REMINDER_MS = 20_000;
/** The time of each partition's last order, which fires every other order's window and timer. */
export const CLOSING_TIME = 1e12;
/** Every 20 s, and always for the same one of the 97 customers, so that the state does not grow. */
export const BALLAST_EVERY = String(20 * 97);
