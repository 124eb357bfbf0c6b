/** What a run of the example says about itself. */
export interface Progress {
  isLoading: boolean;
  customers: number;
  orders: number;
  enriched: number;
  /** Orders that had to wait for the customers, and orders that found none. */
  deferred: number;
  unmatched: number;
  stateEntries: number;
  stateBytes: number;
  checkpointBytes: number;
  checkpointSeconds: number;
}

export async function progressAt(port: number): Promise<Progress> {
  const lines = (await (await fetch(`http://127.0.0.1:${port}/metrics`)).text()).split('\n');
  const total = (name: string, label = ''): number =>
    lines
      .filter((line) => line.split(/[{ ]/)[0] === `weir_${name}` && line.includes(label))
      .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
  return {
    isLoading: total('table_loading') > 0,
    customers: total('records_in_total', 'step="customers"'),
    orders: total('records_in_total', 'step="orders"'),
    enriched: total('records_written_total'),
    deferred: total('deferred_rows_total'),
    unmatched: total('unmatched_left_rows_total'),
    stateEntries: total('state_entries'),
    stateBytes: total('state_bytes'),
    checkpointBytes: total('last_checkpoint_full_bytes'),
    checkpointSeconds: total('last_checkpoint_duration_seconds'),
  };
}
