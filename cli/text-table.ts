/** Columns of text, each as wide as its widest cell. */
export function textTable(rows: readonly (readonly (string | number)[])[]): string {
  const cells = rows.map((row) => row.map(String));
  const widths = cells[0]!.map((_, column) => Math.max(...cells.map((row) => row[column]!.length)) + 2);
  const lines = cells.map((row) => row.map((cell, column) => cell.padEnd(widths[column]!)).join(''));
  return lines.map((line) => line.trimEnd()).join('\n');
}
