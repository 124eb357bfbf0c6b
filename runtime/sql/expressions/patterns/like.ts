/** The patterns of LIKE and SIMILAR TO. */
import { SqlError } from '../../sql-error.ts';
import { compileJavaRegex, quoteRegex } from './java-regex.ts';

export type Matcher = (text: string) => boolean;

/** Calls `read` with each character, and whether the escape character came before it. */
function scan(
  pattern: string,
  escapeCharacter: string | undefined,
  read: (character: string, escaped: boolean) => void,
): void {
  const characters = [...pattern];
  for (let i = 0; i < characters.length; i++) {
    const escaped = characters[i] === escapeCharacter;
    if (escaped && ++i === characters.length)
      throw new SqlError(`the pattern '${pattern}' ends in its escape character`);
    read(characters[i]!, escaped);
  }
}

/** The parts between the % signs are found one after another, so that no pattern makes the search backtrack. */
export function compileLike(pattern: string, escapeCharacter: string | undefined): Matcher {
  const parts = [''];
  scan(pattern, escapeCharacter, (character, escaped) => {
    if (escaped && !`%_${escapeCharacter}`.includes(character)) {
      throw new SqlError(`in the pattern '${pattern}', only %, _ and ${escapeCharacter} may follow ${escapeCharacter}`);
    }
    if (character === '%' && !escaped) parts.push('');
    else parts[parts.length - 1] += character === '_' && !escaped ? '.' : quoteRegex(character);
  });
  const last = parts.length - 1;
  const searches = parts.flatMap((part, i) => {
    if (part === '' && last > 0) return [];
    return new RegExp(i === last ? `${part}$` : part, i === 0 ? 'uy' : 'ug');
  });
  return (text) => {
    let at = 0;
    for (const search of searches) {
      search.lastIndex = at;
      if (!search.test(text)) return false;
      at = search.lastIndex;
    }
    return true;
  };
}

const NAMED_CLASSES = {
  ALPHA: 'Alpha',
  UPPER: 'Upper',
  LOWER: 'Lower',
  DIGIT: 'Digit',
  ALNUM: 'Alnum',
  SPACE: 'Blank',
  WHITESPACE: 'Space',
};

/** Null when the pattern is invalid. */
export function compileSimilar(pattern: string, escapeCharacter: string | undefined): Matcher | null {
  let source = '';
  let depth = 0;
  scan(pattern, escapeCharacter, (character, escaped) => {
    if (escaped || character === '\\' || character === '$')
      source += /\w/.test(character) ? character : `\\${character}`;
    else if (depth === 0 && (character === '%' || character === '_')) source += character === '%' ? '.*' : '.';
    else source += character;
    if (!escaped) depth += Number(character === '[') - Number(character === ']');
  });
  for (const [name, java] of Object.entries(NAMED_CLASSES))
    source = source.replace(new RegExp(`\\[:${name}:]`, 'gi'), `\\p{${java}}`);
  const regex = compileJavaRegex(`(?s)\\A(?:${source})\\z`);
  return regex && ((text) => text.search(regex) === 0);
}
