/** Folds a Flink configuration into the typed fields of a spec. Nothing after this sees a Flink key. */
import { messageOf } from '../errors.ts';
import { type Configuration, flatten, isTree } from './configuration.ts';
import { isMapped, MAPPINGS, namesOf, suggestionFor, whyIgnored } from './keys.ts';
import { type Given, type Mapping, NoEffect } from './mapping.ts';
import type { Notice } from './notices.ts';
import { fieldOf, meanTheSame, namesIn, schemaOf, type Tree, withField } from './spec-fields.ts';

export interface Terms {
  /** Who wins where a key and a typed field differ. With `neither`, that is a problem. */
  winner: 'neither' | 'key' | 'field';
  /** The API server has filled in defaults, so a field that holds its default was probably not typed. */
  hasDefaults?: boolean;
  /** Fields that no key may set, each with the reason. */
  withheld?: Record<string, string>;
}

export interface Translation {
  spec: Tree;
  /** For each field that was set, the key or keys that set it. */
  origins: Map<string, string>;
  notices: Notice[];
  /** Each starts with a key, which has set nothing. */
  problems: string[];
}

class Translator implements Given {
  readonly #configuration: Configuration;
  readonly #terms: Terms;
  readonly #result: Translation;
  readonly #effective = new Set<string>();
  /** The keys that the current mapping has looked at. */
  readonly #read = new Set<string>();
  readonly #whyNot = new Map<string, string>();

  constructor(spec: Tree, configuration: Configuration, terms: Terms) {
    this.#configuration = configuration;
    this.#terms = terms;
    this.#result = { spec, origins: new Map(), notices: [], problems: [] };
  }

  text(key: string): string | undefined {
    const name = this.#nameUsed(key) ?? key;
    this.#read.add(name);
    return this.#configuration.get(name);
  }

  field(path: string): unknown {
    return fieldOf(this.#result.spec, path);
  }

  run(): Translation {
    for (const mapping of MAPPINGS) this.#apply(mapping);
    for (const key of this.#configuration.keys()) {
      if (!this.#effective.has(key)) this.#result.notices.push(this.#noticeOfUnused(key));
    }
    return { ...this.#result, problems: [...new Set(this.#result.problems)] };
  }

  /** As in Flink, the current name wins over an older one. */
  #nameUsed(key: string): string | undefined {
    return namesOf(key).find((name) => this.#configuration.has(name));
  }

  #apply(mapping: Mapping): void {
    const names = mapping.keys.flatMap((key) => this.#nameUsed(key) ?? []);
    if (names.length === 0) return;
    for (const key of mapping.keys) {
      const [used, ...older] = namesOf(key).filter((name) => this.#configuration.has(name));
      for (const name of older) this.#whyNot.set(name, `${used} is given too, and wins`);
    }
    this.#read.clear();
    let outcome: NoEffect | undefined;
    try {
      outcome = this.#set(mapping, names.join(' with '));
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      this.#result.problems.push(`${names.join(' with ')}: ${messageOf(error)}`);
    }
    if (outcome) for (const name of names) this.#whyNot.set(name, outcome.why);
    else for (const name of [...names, ...this.#read]) this.#effective.add(name);
  }

  #set(mapping: Mapping, origin: string): NoEffect | undefined {
    const { field } = mapping;
    const withheld = this.#terms.withheld?.[field];
    const value = withheld ? new NoEffect(withheld) : mapping.read(this);
    if (value instanceof NoEffect) return value;

    const present = this.#present(field);
    if (present === undefined || !meanTheSame(field, present, value)) {
      const setter = this.#result.origins.get(field);
      const { winner } = this.#terms;
      if (setter) return new NoEffect(`${setter} sets spec.${field}`);
      if (present !== undefined && winner !== 'key') {
        if (winner === 'field' || mapping.isEstimate) return new NoEffect(`spec.${field} is set`);
        throw new RangeError(`conflicts with spec.${field}: give only one of them`);
      }
      this.#write(field, value, origin);
    }
    const caution = mapping.caution?.(value);
    if (caution) this.#result.notices.push({ kind: 'caution', key: origin, text: caution, field });
    return undefined;
  }

  #present(field: string): unknown {
    const value = this.field(field);
    const isFilledIn =
      this.#terms.hasDefaults && !this.#result.origins.has(field) && value === schemaOf(field)?.default;
    return isFilledIn ? undefined : value;
  }

  #write(field: string, value: unknown, origin: string): void {
    const result = this.#result;
    // The settings of a strategy that is overridden go with it.
    if (
      field === 'restart.strategy' &&
      this.#terms.winner === 'key' &&
      value !== (this.field(field) ?? schemaOf(field)!.default)
    ) {
      result.spec = { ...result.spec, restart: undefined };
    }
    result.spec = withField(result.spec, namesIn(field), value);
    result.origins.set(field, origin);
  }

  #noticeOfUnused(key: string): Notice {
    if (isMapped(key)) return { kind: 'ignored', key, text: this.#whyNot.get(key)! };
    const suggestion = suggestionFor(key);
    return suggestion
      ? { kind: 'misspelt', key, text: `is unknown, and ignored. Did you mean ${suggestion}?` }
      : { kind: 'ignored', key, text: whyIgnored(key) };
  }
}

export function translate(spec: Tree, configuration: Configuration, terms: Terms): Translation {
  return new Translator(spec, configuration, terms).run();
}

/** Takes `flinkConfiguration` out of a spec, and sets the fields that it stands for. */
export function translateSpec({ flinkConfiguration, ...spec }: Tree, terms: Terms): Translation {
  const refused = (problem: string): Translation => ({ spec, origins: new Map(), notices: [], problems: [problem] });
  const tree = flinkConfiguration ?? {};
  if (!isTree(tree)) return refused('must be a map of keys and values');
  try {
    return translate(spec, flatten(tree), terms);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return refused(error.message);
  }
}
