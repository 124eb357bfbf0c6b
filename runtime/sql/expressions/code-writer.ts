/**
 * Writes expressions as straight-line JavaScript. Nothing from the SQL becomes code: every value other than a number,
 * a boolean or null is handed to the code as a constant.
 */
import type { Expression, ExpressionEnvironment } from '../expression.ts';
import { type TimeZone, timeZoneOf } from '../values/time-zone.ts';

export type Call = Expression & { kind: 'call' };

/** Code that can be repeated at no cost: the name of a variable or a constant, or a literal. */
export type Atom = string;

export interface Emitter {
  emit(call: Call, code: CodeWriter): Atom;
  /** Whether equal arguments may give different results. */
  isVolatile?(call: Call): boolean;
}

export interface Surroundings {
  environment: ExpressionEnvironment;
  emitterOf(call: Call): Emitter;
  /** The code that reads a column. */
  column(index: number): string;
}

export class CodeWriter {
  readonly environment: ExpressionEnvironment;
  readonly zone: TimeZone;
  readonly #surroundings: Surroundings;
  readonly #lines: string[] = [];
  readonly #constants = new Map<unknown, Atom>();
  /** The value of each atom that has one before any row is seen. */
  readonly #known = new Map<Atom, unknown>();
  readonly #numbers = new Map<Expression | string, number>();
  readonly #folded: Map<Expression, { value: unknown } | undefined>;
  /** What has surely been computed by this point of the code, by the expression's number. */
  readonly #computed = new Map<number, Atom>();
  readonly #computedInOrder: number[] = [];
  #names = 0;

  constructor(surroundings: Surroundings, folded = new Map<Expression, { value: unknown } | undefined>()) {
    this.#surroundings = surroundings;
    this.#folded = folded;
    this.environment = surroundings.environment;
    this.zone = timeZoneOf(this.environment.timeZone);
  }

  /** Computes the expression, unless an equal one has been. */
  value(expression: Expression): Atom {
    const folded = this.fold(expression);
    if (folded) return this.constant(folded.value);
    const number = this.#numberOf(expression);
    const computed = this.#computed.get(number);
    if (computed) return computed;
    const atom =
      expression.kind === 'column'
        ? this.define(this.#surroundings.column(expression.index))
        : this.#emit(expression as Call);
    this.#computed.set(number, atom);
    this.#computedInOrder.push(number);
    return atom;
  }

  /** The expression's value, if it is the same for every row. One that fails is left to fail when a row reaches it. */
  fold(expression: Expression): { value: unknown } | undefined {
    if (expression.kind === 'column') return undefined;
    if (expression.kind !== 'call') return { value: expression.kind === 'symbol' ? expression.name : expression.value };
    if (!this.#folded.has(expression)) this.#folded.set(expression, this.#evaluate(expression));
    return this.#folded.get(expression);
  }

  constant(value: unknown): Atom {
    const inline = value === null || typeof value === 'boolean' || typeof value === 'number';
    if (!inline && !this.#constants.has(value)) this.#constants.set(value, this.#name('k'));
    const atom = this.#constants.get(value) ?? `(${Object.is(value, -0) ? '-0' : value})`;
    this.#known.set(atom, value);
    return atom;
  }

  /** Code that calls a function. */
  call(run: (...args: never[]) => unknown, ...args: string[]): string {
    return `${this.constant(run)}(${args.join(', ')})`;
  }

  define(code: string): Atom {
    const name = this.#name('v');
    this.#line(`const ${name} = ${code};`);
    return name;
  }

  /** NULL if any of the atoms is, and otherwise what the code gives. */
  unlessNull(atoms: readonly Atom[], code: string): Atom {
    const checks = atoms.filter((atom) => (this.#known.get(atom) ?? null) === null).map((atom) => `${atom} === null`);
    return this.define(checks.length === 0 ? code : `${checks.join(' || ')} ? null : ${code}`);
  }

  /**
   * A result that is decided step by step. `write` calls `exit` for each way to finish early, and returns the code for
   * the result otherwise. What comes after an exit is computed only if that exit was not taken.
   */
  choose(write: (exit: (condition: string, result: () => string) => void) => string): Atom {
    const [result, label] = [this.#name('v'), this.#name('choice')];
    this.#line(`let ${result};`);
    this.#block(`${label}:`, () => {
      const otherwise = write((condition, value) =>
        this.#block(`if (${condition})`, () => this.#line(`${result} = ${value()}; break ${label};`)),
      );
      this.#line(`${result} = ${otherwise};`);
    });
    return result;
  }

  /** The function with these parameters that runs the code so far and returns `result`. */
  finish<Compiled>(parameters: string, result: string): Compiled {
    const constants = [...this.#constants.values()].map((name, i) => `const ${name} = constants[${i}];`);
    const source = [
      "'use strict';",
      ...constants,
      `return (${parameters}) => {`,
      ...this.#lines,
      `return ${result};`,
      '};',
    ];
    return new Function('constants', source.join('\n'))([...this.#constants.keys()]);
  }

  #name(prefix: string): string {
    return prefix + this.#names++;
  }

  #line(code: string): void {
    this.#lines.push(code);
  }

  #block(head: string, write: () => void): void {
    const outer = this.#computedInOrder.length;
    this.#line(`${head} {`);
    write();
    this.#line('}');
    for (const number of this.#computedInOrder.splice(outer)) this.#computed.delete(number);
  }

  #emit(call: Call): Atom {
    return this.#surroundings.emitterOf(call).emit(call, this);
  }

  #evaluate(call: Call): { value: unknown } | undefined {
    if (this.#surroundings.emitterOf(call).isVolatile?.(call) || !call.args.every((arg) => this.fold(arg)))
      return undefined;
    const code = new CodeWriter(this.#surroundings, this.#folded);
    try {
      return { value: code.finish<() => unknown>('', code.#emit(call))() };
    } catch {
      return undefined;
    }
  }

  /** Equal expressions get the same number. */
  #numberOf(expression: Expression): number {
    let number = this.#numbers.get(expression);
    if (number !== undefined) return number;
    const shape = this.#shapeOf(expression);
    number = this.#numbers.get(shape) ?? this.#numbers.size;
    this.#numbers.set(shape, number).set(expression, number);
    return number;
  }

  #shapeOf(expression: Expression): string {
    if (expression.kind === 'column') return `column ${expression.index}`;
    const type = JSON.stringify(expression.type);
    if (expression.kind !== 'call') return `${this.constant(this.fold(expression)!.value)} ${type}`;
    if (this.#surroundings.emitterOf(expression).isVolatile?.(expression)) return this.#name('volatile');
    return `${expression.name}(${expression.args.map((arg) => this.#numberOf(arg))}) ${type}`;
  }
}
