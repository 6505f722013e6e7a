import { identifierOf, parseName, plainIdentifier, type Identifier, type Name } from "./names";
import { stringValue } from "./strings";
import { nextToken, type Range, type Token } from "./tokens";

/** Text that cannot be read. `offset` counts from the start of the cursor's text. */
export class SqlSyntaxError extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

/** SQL that may be valid, and is past a limit in docs/limits.md. */
export class SqlLimitError extends SqlSyntaxError {}

/** SQL that names an object in a way that only the account can resolve. */
export class UnboundNameError extends SqlSyntaxError {}

/** Null if the text cannot be read. */
export function parsedOrNull<Tree>(parse: (text: string) => Tree, text: string): Tree | null {
  try {
    return parse(text);
  } catch (error) {
    if (error instanceof SqlSyntaxError) return null;
    throw error;
  }
}

const CLOSERS: Readonly<Record<string, string>> = { "(": ")", "[": "]", "{": "}" };

/** Punctuation is quoted, or it would read as part of the sentence. */
const spelled = (text: string): string => (/^[^\w\s]{1,3}$/.test(text) ? `"${text}"` : text);

function describe(token: Token): string {
  if (token.kind === "end") return "the end of the statement";
  if (token.kind === "broken") return `an opening ${token.text} that is never closed`;
  if (/^\$(ACTION|ISUPDATE|ROW_ID)$/i.test(token.text))
    return `${token.text} after a space, which METADATA${token.text} cannot have`;
  return spelled(token.text.length > 40 ? `${token.text.slice(0, 40)}…` : token.text);
}

/** Reads tokens from left to right, passing over comments. Keywords are given in upper case. */
export class Cursor {
  private readonly tokens: Token[];
  private position = 0;
  /** The next token. */
  token: Token;
  /** Where the last token that was read ends. */
  end: number;

  constructor(
    readonly text: string,
    private readonly range: Range = { start: 0, end: text.length },
  ) {
    this.end = range.start;
    this.token = this.tokenFrom(range.start);
    this.tokens = [this.token];
  }

  private tokenFrom(offset: number): Token {
    const { end } = this.range;
    const token = offset < end ? nextToken(this.text, offset) : null;
    if (token && token.kind !== "end" && token.start < end) return token;
    return { kind: "end", text: "", key: "", start: end, end };
  }

  /** The next token's index. Set it back to try another reading. */
  get index(): number {
    return this.position;
  }

  set index(index: number) {
    this.position = index;
    this.token = this.peek();
    this.end = this.tokens[index - 1]?.end ?? this.range.start;
  }

  peek(ahead = 0): Token {
    const { tokens } = this;
    const wanted = this.position + ahead;
    while (wanted >= tokens.length) tokens.push(this.tokenFrom((tokens[tokens.length - 1] as Token).end));
    return tokens[wanted] as Token;
  }

  next(): Token {
    const { token } = this;
    if (token.kind === "end") return token;
    this.token = this.peek(1);
    this.position++;
    this.end = token.end;
    return token;
  }

  get done(): boolean {
    return this.token.kind === "end";
  }

  at(key: string, second?: string, third?: string, fourth?: string): boolean {
    if (this.token.key !== key || (second && this.peek(1).key !== second)) return false;
    return (!third || this.peek(2).key === third) && (!fourth || this.peek(3).key === fourth);
  }

  accept(key: string, second?: string, third?: string, fourth?: string): boolean {
    if (this.token.key !== key || (second && !this.at(key, second, third, fourth))) return false;
    for (let left = fourth ? 4 : third ? 3 : second ? 2 : 1; left > 0; left--) this.next();
    return true;
  }

  /** Reads the next token if it is one of the keys, and says which. */
  acceptAny<Key extends string>(...keys: Key[]): Key | undefined {
    return keys.includes(this.token.key as Key) ? (this.next().key as Key) : undefined;
  }

  expect(...keys: string[]): void {
    for (const key of keys) if (!this.accept(key)) this.fail(key);
  }

  /** `index` is that of the token at fault, if the cursor has passed it. */
  fail(expected: string, index = this.index): never {
    this.index = index;
    throw new SqlSyntaxError(`Expected ${spelled(expected)}, found ${describe(this.token)}`, this.token.start);
  }

  atIdentifier(ahead = 0): boolean {
    const { kind } = ahead ? this.peek(ahead) : this.token;
    return kind === "word" || kind === "quoted";
  }

  identifier(): Identifier {
    return this.atIdentifier() ? identifierOf(this.next()) : this.fail("a name");
  }

  /** A dotted name, `db..t`, or `IDENTIFIER('name')`. */
  name(): Name {
    if (this.at("IDENTIFIER", "(") && this.peek(2).kind === "string" && this.peek(3).key === ")") {
      const name = parseName(stringValue(this.peek(2).text)) ?? this.fail("a name");
      this.index += 4;
      return name;
    }
    if (this.at("REFERENCE", "(") && this.peek(2).kind === "string") {
      const message = `REFERENCE(${this.peek(2).text}) is an object that the app's consumer chooses, and the input does not say which`;
      throw new UnboundNameError(message, this.token.start);
    }
    const parts = [this.identifier()];
    while (this.at(".") && this.peek(1).key !== "*" && this.peek(1).kind !== "variable") {
      this.next();
      if (this.accept(".")) parts.push(plainIdentifier("PUBLIC"));
      parts.push(this.identifier());
    }
    return parts;
  }

  string(): string {
    return this.token.kind === "string" ? stringValue(this.next().text) : this.fail("a string");
  }

  /** One or more items between commas. */
  list<Item>(item: (cursor: this) => Item): Item[] {
    const items = [item(this)];
    while (this.accept(",")) items.push(item(this));
    return items;
  }

  bracketed<Inner>(inner: (cursor: this) => Inner): Inner {
    if (!this.accept("(")) this.fail("(");
    const result = inner(this);
    return this.accept(")") ? result : this.fail(")");
  }

  /** One or more items between commas, in brackets. */
  bracketedList<Item>(item: (cursor: this) => Item): Item[] {
    return this.bracketed(() => this.list(item));
  }

  /** Passes over the rest of an item in a bracket. */
  skipToComma(): void {
    while (!this.at(",") && !this.at(")")) this.skip();
  }

  /** Reads the name that starts a column's definition, and passes over the rest of it. */
  columnName(): Identifier {
    const name = this.identifier();
    this.skipToComma();
    return name;
  }

  /** Passes over one token, or over a bracket with all that it holds. */
  skip(): Range {
    const { start } = this.token;
    const outer: string[] = [];
    let closer: string | undefined;
    do {
      const { key, kind } = this.token;
      if (kind === "end" || kind === "broken") this.fail(closer ?? "more");
      this.next();
      if (key === "(" || key === "[" || key === "{") {
        if (closer) outer.push(closer);
        closer = CLOSERS[key];
      } else if (key === closer) closer = outer.pop();
    } while (closer);
    return { start, end: this.end };
  }

  /** The text from an offset to the end of the last token that was read. */
  since(start: number): string {
    return this.text.slice(start, this.end);
  }
}
