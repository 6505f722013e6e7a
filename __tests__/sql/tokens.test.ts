import { foldCase, splitTemplates } from "../../src/sql/templates";
import { scanAll, tokenize } from "../../src/sql/tokens";

const kinds = (text) => scanAll(text).map(({ kind, text }) => `${kind} ${text}`);

test.each([
  ["word", ["a", "_a$1", "METADATA$ACTION", "größe", "{{ db }}_raw", "t_<% env %>", "&db", "&{db}x", "a${b}"]],
  ["quoted", ['"a b"', '"a""b"', '"a\\"', '"two\nlines"']],
  ["string", ["''", "'it''s'", "'it\\'s'", "'\\\\'", "$$it's$$", "'-- no comment'"]],
  ["number", ["1", "1.5", ".5", "1.", "1e-9"]],
  ["symbol", ["::", ":=", "||", "<=", "<>", "!=", "=>", "->", "->>", "*", "😀"]],
  ["variable", ["$1", "$name", "?"]],
  ["stage", ["@db.s.stage/a/b.csv", '@"my stage"/x', "@~"]],
  ["directive", ["{% if a %}"]],
  ["comment", ["-- it's", "// a", "/* a\n'b */", "{# a #}"]],
])("one %s token", (kind, texts) => {
  for (const text of texts) expect(kinds(` ${text}\n`)).toEqual([`${kind} ${text}`]);
});

test.each(["'", '"', "$$", "/*", "{%"])("an unclosed %s is broken, and what follows is still read", (mark) => {
  expect(kinds(`${mark} a`)).toEqual([`broken ${mark}`, "word a"]);
});

test("a mark that is never closed says nothing of those before it, or of another text", () => {
  const text = "/* a */ /* b /* c";
  for (const again of [text, text, `${text} */`, text]) expect(scanAll(again)[0].kind).toBe("comment");
  expect(kinds(text).filter((kind) => kind.startsWith("broken"))).toHaveLength(2);
  expect(kinds(`${text} */`)).toEqual(["comment /* a */", "comment /* b /* c */"]);
});

test("a comment ends at any line end", () => {
  expect(tokenize("a -- x\rb -- y\r\nc").map(({ text }) => text)).toEqual(["a", "b", "c"]);
});

test("spaces that are pasted from a page separate words", () => {
  expect(kinds("a\u00a0b \u200b\u3000 c\ufeff")).toEqual(["word a", "word b", "word c"]);
});

test("operators need no spaces", () => {
  expect(tokenize("a<b||c{d").map(({ key }) => key)).toEqual(["A", "<", "B", "||", "C", "{", "D"]);
});

test("only words and symbols can be taken for keywords", () => {
  expect(tokenize(`from "FROM" 'FROM' (`).map(({ key }) => key)).toEqual(["FROM", "", "", "("]);
});

test("templates keep their case", () => {
  expect(foldCase("raw_{{ Env }}_é")).toBe("RAW_{{ Env }}_É");
  expect(splitTemplates("a&b.c")).toEqual(["a", "&b", ".c"]);
});

test("a dot or an equals sign is a token unless what follows continues it", () => {
  expect(
    tokenize("a.b=.5 c=>1.e2=3.")
      .map(({ text }) => text)
      .join(" "),
  ).toBe("a . b = .5 c => 1.e2 = 3.");
});
