/** How operators and functions are defined. Most are a signature and a plain function, given to `scalar`. */
import { LRUCache } from 'lru-cache';
import type { Expression, ExpressionEnvironment } from '../expression.ts';
import { SqlError } from '../sql-error.ts';
import type { SqlType } from '../types.ts';
import type { TimeZone } from '../values/time-zone.ts';
import type { Atom, Call, CodeWriter, Emitter } from './code-writer.ts';
import type { Parameter } from './parameters.ts';
import { describeType, orNull } from './type-families.ts';

export interface Definition extends Emitter {
  /** Checks the arguments and casts them. It may also give an equivalent expression of another kind. */
  resolve(name: string, args: Expression[], environment: ExpressionEnvironment): Expression;
}

export type Definitions = Record<string, Definition>;

export type Run = (...args: never[]) => unknown;

/** The result is NULL if an argument is, so the function sees no null but for a parameter that `takesNull`. */
export type Signature = {
  takes: Parameter[];
  /** Nullable only if the function itself can give NULL. */
  gives: SqlType | ((args: Expression[]) => SqlType);
  /** Casts the arguments that must agree with each other. */
  align?(args: Expression[]): Expression[];
} & (
  | { run: Run }
  /** For a function that depends on the types or the time zone. Called once. */
  | { build(call: Call, zone: TimeZone): Run }
  /** For an operation that is written out in place. */
  | { inline(atoms: Atom[], call: Call, code: CodeWriter): string }
);

const MOST_PREPARED = 256;

export function callOf(name: string, args: Expression[], type: SqlType): Call {
  return { kind: 'call', name, args, type };
}

/** The result type of a function that keeps the type of its first argument. */
export function firstType([arg]: Expression[]): SqlType {
  return arg!.type;
}

export function mayBeNull(args: readonly Expression[]): boolean {
  return args.some((arg) => arg.kind !== 'symbol' && arg.type.nullable);
}

/** The first signature that fits is used. */
export function scalar(...signatures: Signature[]): Definition {
  return {
    resolve(name, given) {
      const { signature, args: accepted } = match(name, signatures, given);
      const args = signature.align?.(accepted) ?? accepted;
      for (const [i, arg] of args.entries()) checkLiteral(parameterAt(signature.takes, i)!, arg);
      const type = typeof signature.gives === 'function' ? signature.gives(args) : signature.gives;
      const strict = args.filter((_, i) => !parameterAt(signature.takes, i)!.takesNull);
      return callOf(name, args, orNull(type, type.nullable || mayBeNull(strict)));
    },
    emit(call, code) {
      const { signature } = match(call.name, signatures, call.args);
      const atoms = call.args.map((arg, i) => argumentOf(parameterAt(signature.takes, i)!, arg, code));
      const strict = atoms.filter((_, i) => !parameterAt(signature.takes, i)!.takesNull);
      if ('inline' in signature) return code.unlessNull(strict, signature.inline(atoms, call, code));
      const run = 'run' in signature ? signature.run : signature.build(call, code.zone);
      return code.unlessNull(strict, code.call(run, ...atoms));
    },
  };
}

/** The usual case of `scalar`: one signature with a plain function. */
export function simple(takes: Parameter[], gives: Signature['gives'], run: Run): Definition {
  return scalar({ takes, gives, run });
}

/** A function that is another way to write some other expression. */
export function shorthand(
  takes: Parameter[],
  expand: (args: Expression[], environment: ExpressionEnvironment) => Expression,
): Definition {
  return {
    resolve: (name, args, environment) => expand(checkArguments(name, takes, args), environment),
    emit(call) {
      throw new Error(`${call.name} was compiled without being resolved`);
    },
  };
}

export function volatile(definition: Definition): Definition {
  return { ...definition, isVolatile: () => true };
}

/** The arguments, cast as the parameters ask. Throws a `SqlError` when they do not fit. */
export function checkArguments(name: string, takes: Parameter[], args: Expression[]): Expression[] {
  return match(name, [{ takes }], args).args;
}

function parameterAt(takes: Parameter[], index: number): Parameter | undefined {
  return takes[index] ?? (takes.at(-1)?.repeats ? takes.at(-1) : undefined);
}

function match<Candidate extends { takes: Parameter[] }>(
  name: string,
  signatures: Candidate[],
  given: Expression[],
): { signature: Candidate; args: Expression[] } {
  for (const signature of signatures) {
    const args = given.map((arg, i) => parameterAt(signature.takes, i)?.accept(arg));
    const complete = signature.takes.slice(given.length).every((parameter) => parameter.optional);
    if (complete && args.every((arg) => arg !== undefined)) return { signature, args };
  }
  const label = ({ label, optional, repeats }: Parameter): string => {
    const text = repeats ? `${label}, ...` : label;
    return optional ? `[${text}]` : text;
  };
  const forms = new Set(signatures.map(({ takes }) => `(${takes.map(label).join(', ')})`));
  const found = given.map((arg) => (arg.kind === 'symbol' ? arg.name : describeType(arg.type))).join(', ');
  const advice = given.length > 0 && signatures.some(({ takes }) => takes.length >= given.length);
  throw new SqlError(
    `${name} takes ${[...forms].join(' or ')}, and not (${found})${advice ? '. Use CAST to change a type' : ''}`,
  );
}

/** A pattern that is wrong as written is refused before the job starts. */
function checkLiteral(parameter: Parameter, arg: Expression): void {
  if (arg.kind !== 'literal' || arg.value === null || parameter.prepare?.(arg.value as string) !== null) return;
  throw new SqlError(`'${arg.value}' is no valid ${parameter.label}`);
}

function argumentOf({ prepare }: Parameter, arg: Expression, code: CodeWriter): Atom {
  if (!prepare) return code.value(arg);
  const known = code.fold(arg);
  if (known) return code.constant(known.value === null ? null : prepare(known.value as string));
  const prepared = new LRUCache<string, [unknown]>({ max: MOST_PREPARED, memoMethod: (text) => [prepare(text)] });
  const text = code.value(arg);
  return code.unlessNull(
    [text],
    code.call((key: string) => prepared.memo(key)[0], text),
  );
}
