/** Three-valued logic, the conditional functions and CAST. What is not needed for the result is not computed. */
import type { Expression } from '../../expression.ts';
import { SqlError } from '../../sql-error.ts';
import type { SqlType } from '../../types.ts';
import { coerce } from '../cast.ts';
import type { Emitter } from '../code-writer.ts';
import { commonType } from '../common-type.ts';
import { castFailure, conversionOf, unchanged } from '../conversions.ts';
import {
  callOf,
  checkArguments,
  type Definition,
  type Definitions,
  mayBeNull,
  scalar,
  shorthand,
} from '../definition.ts';
import { literal } from '../literals.ts';
import { anything, boolean, nullable, type Parameter, repeated } from '../parameters.ts';
import { BOOLEAN, describeType, NULL, orNull } from '../type-families.ts';
import { COMPARISON } from './comparison.ts';

/** The operands of a chain such as a OR b OR c, without recursion, since generated queries have long ones. */
function operandsOf(name: string, args: Expression[]): Expression[] {
  const operands: Expression[] = [];
  const pending = args.toReversed();
  for (let next = pending.pop(); next; next = pending.pop()) {
    if (next.kind === 'call' && next.name === name) pending.push(...next.args.toReversed());
    else operands.push(next);
  }
  return operands;
}

/** `decisive` is the operand that settles the result: FALSE for AND and TRUE for OR. */
function connective(decisive: boolean): Definition {
  return {
    resolve: (name, args) =>
      callOf(name, checkArguments(name, [repeated(boolean)], args), orNull(BOOLEAN, mayBeNull(args))),
    emit: ({ name, args }, code) =>
      code.choose((exit) => {
        const atoms = operandsOf(name, args).map((operand) => {
          const atom = code.value(operand);
          exit(`${atom} === ${decisive}`, () => `${decisive}`);
          return atom;
        });
        return code.unlessNull(atoms, `${!decisive}`);
      }),
  };
}

function test(parameter: Parameter, value: boolean | null): Definition {
  return scalar({ takes: [nullable(parameter)], gives: BOOLEAN, inline: ([atom]) => `${atom} === ${value}` });
}

function isCondition(index: number, args: Expression[]): boolean {
  return index % 2 === 0 && index < args.length - 1;
}

const caseWhen: Definition = {
  resolve(name, given) {
    const args = given.length % 2 === 0 ? [...given, literal(null, NULL)] : given;
    const type = commonType(args.filter((_, i) => !isCondition(i, args)).map((arg) => arg.type));
    const condition = (arg: Expression): Expression => {
      const accepted = boolean.accept(arg);
      if (!accepted) throw new SqlError(`a condition must be a BOOLEAN, and not ${describeType(arg.type)}`);
      return accepted;
    };
    return callOf(
      name,
      args.map((arg, i) => (isCondition(i, args) ? condition(arg) : coerce(arg, type))),
      type,
    );
  },
  emit: ({ args }, code) =>
    code.choose((exit) => {
      for (let i = 0; isCondition(i, args); i += 2) exit(code.value(args[i]!), () => code.value(args[i + 1]!));
      return code.value(args.at(-1)!);
    }),
};

function firstPresent(takes: Parameter[]): Definition {
  return {
    resolve(name, args) {
      const type = commonType(checkArguments(name, takes, args).map((arg) => arg.type));
      return callOf(
        name,
        args.map((arg) => coerce(arg, type)),
        orNull(
          type,
          args.every((arg) => arg.type.nullable),
        ),
      );
    },
    emit: ({ args }, code) =>
      code.choose((exit) => {
        for (const arg of args.slice(0, -1)) exit(`${code.value(arg)} !== null`, () => code.value(arg));
        return code.value(args.at(-1)!);
      }),
  };
}

const nullIf: Definition = {
  resolve(name, args, environment) {
    COMPARISON['=']!.resolve(name, args, environment);
    return callOf(name, args, orNull(args[0]!.type));
  },
  emit({ args }, code) {
    const equal = code.value(COMPARISON['=']!.resolve('=', args, code.environment));
    return code.define(`${equal} ? null : ${code.value(args[0]!)}`);
  },
};

function conversion(onFailure: (value: unknown, type: SqlType) => null): Emitter {
  return {
    emit({ args: [arg], type }, code) {
      const convert = conversionOf(arg!.type, type, code.zone)!;
      const value = code.value(arg!);
      if (convert === unchanged) return value;
      const result = code.unlessNull([value], code.call(convert, value));
      return code.define(`${result} === undefined ? ${code.call(onFailure, value, code.constant(type))} : ${result}`);
    },
  };
}

/** These calls are made by `cast`, and cannot be written as functions. */
export const CASTS = new Map<string, Emitter>([
  ['TRY_CAST', conversion(() => null)],
  [
    'CAST',
    conversion((value, type) => {
      throw new RangeError(`${castFailure(value, type)}. Use TRY_CAST to get NULL instead`);
    }),
  ],
]);

export const LOGIC: Definitions = {
  AND: connective(false),
  OR: connective(true),
  NOT: scalar({ takes: [boolean], gives: BOOLEAN, inline: ([atom]) => `!${atom}` }),
  'IS NULL': test(anything, null),
  'IS TRUE': test(boolean, true),
  'IS FALSE': test(boolean, false),
  CASE: caseWhen,
  IF: shorthand([boolean, anything, anything], (args, environment) => caseWhen.resolve('CASE', args, environment)),
  NULLIF: nullIf,
  COALESCE: firstPresent([repeated(anything)]),
  IFNULL: firstPresent([anything, anything]),
};
