/** A SQL script runs as a module that holds its text and its functions. */
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { digest } from '../../api/release.ts';
import { inScript, SqlError } from '../sql/sql-error.ts';
import type { SqlScript } from '../sql/sql-job.ts';
import type { CreateFunction } from '../sql/syntax/ast.ts';
import { parseScript } from '../sql/syntax/script-syntax.ts';
import { placeholder } from '../sql/syntax/tokens.ts';
import type { InlineCode } from './bundle.ts';

export interface SqlModule {
  /** In TypeScript. Each function's body is on the lines that it has in the script. */
  code: string;
  script: SqlScript;
  hasFunctions: boolean;
}

function functionsOf({ code: text, name }: InlineCode): CreateFunction[] {
  return inScript(name, () => {
    const functions = parseScript(text, placeholder).filter((statement) => statement.kind === 'function');
    const silent = functions.find(({ code }) => code.inline && !/\b(return|throw)\b/.test(code.text));
    if (silent) throw new SqlError('this body would always give NULL: write return before its result', silent.code.at);
    return functions;
  });
}

/** Of a package, or a path without its extension, only the name is known. */
async function versionOf({ code, parameters }: CreateFunction, directory: string): Promise<string> {
  const source = code.inline ? code.text : await readFile(resolve(directory, code.text), 'utf8').catch(() => code.text);
  return digest([parameters.map(({ name }) => name), source.trim().split(/\s+/)], 16);
}

export async function sqlModule(source: InlineCode): Promise<SqlModule> {
  const functions = functionsOf(source);
  const versions: SqlScript['versions'] = {};
  let code = 'import { sqlJob as __sqlJob } from "weir/sql";';
  const entries: string[] = [];
  for (const [i, declared] of functions.entries()) {
    const { name, parameters, code: body } = declared;
    const key = name.text.toUpperCase();
    versions[key] = await versionOf(declared, source.directory);
    entries.push(`[${JSON.stringify(key)}]: __function${i}`);
    code += '\n'.repeat(Math.max(body.at.line - code.split(/\r\n?|\n/).length, 0));
    code += body.inline
      ? `function __function${i}(${parameters.map((parameter) => parameter.name).join(', ')}) {${body.text}\n}`
      : `import { ${JSON.stringify(name.text)} as __function${i} } from ${JSON.stringify(body.text)};`;
  }
  const script = { name: source.name, text: source.code, versions };
  code += `\nexport default __sqlJob(${JSON.stringify(script)}, { ${entries.join(', ')} });\n`;
  return { code, script, hasFunctions: functions.length > 0 };
}
