/** SQL counts a string's characters in code points, and JavaScript in UTF-16 units. Mostly the two agree. */

const SURROGATE = /[\ud800-\udfff]/;

export function characterCount(text: string): number {
  return SURROGATE.test(text) ? [...text].length : text.length;
}

/** As `String.slice`, in code points. */
export function sliceCharacters(text: string, from: number, to?: number): string {
  return SURROGATE.test(text) ? [...text].slice(from, to).join('') : text.slice(from, to);
}
