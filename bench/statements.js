/** The MERGE and INSERT statements in a folder of SQL files, found without parsing them, so that no parser is favoured. */
const { readdirSync, readFileSync, statSync } = require("node:fs");
const { join } = require("node:path");
const { stringValue } = require("../dist/src/sql/strings");
const { tokenize } = require("../dist/src/sql/tokens");

const START = /^(MERGE INTO|INSERT (INTO|OVERWRITE|ALL|FIRST))$/;
const BEFORE_START = new Set([";", "AS", "BEGIN", undefined]);

function statementsInText(text) {
  const tokens = tokenize(text);
  const found = [];
  let start = null;
  for (const [index, token] of tokens.entries()) {
    const starts = START.test(`${token.key} ${tokens[index + 1]?.key}`) && BEFORE_START.has(tokens[index - 1]?.key);
    if (start === null && starts) start = token.start;
    else if (start === null && token.text.startsWith("$$")) found.push(...statementsInText(stringValue(token.text)));
    else if (start !== null && token.key === ";") {
      found.push(text.slice(start, tokens[index - 1].end));
      start = null;
    }
  }
  return found;
}

/** Each once. Left out are an INSERT that only lists values, and our own output, which writes to SELF. */
function statementsIn(folder) {
  const files = readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => /\.sql$/i.test(path) && statSync(path).isFile());
  // The cases in one fixture have no semicolons between them.
  const texts = files.sort().flatMap((path) => readFileSync(path, "utf8").split(/^(?=-- case: )/m));
  const statements = texts.flatMap((text) => statementsInText(`${text}\n;`));
  return [...new Set(statements)].filter((sql) => /^merge|\bselect\b/i.test(sql) && !/INTO SELF\b/.test(sql));
}

module.exports = { statementsIn };
