/** Builds a function from source text that holds only our own code: names and converters reach it as constants. */
export class Generator {
  readonly #constants: unknown[] = [];

  /** The name under which the code finds a value. */
  constant(value: unknown): string {
    return `c${this.#constants.push(value) - 1}`;
  }

  build<Built>(source: string): Built {
    const declarations = this.#constants.map((_, index) => `const c${index} = constants[${index}];`).join('');
    return new Function('constants', `'use strict'; ${declarations} return ${source};`)(this.#constants);
  }
}
