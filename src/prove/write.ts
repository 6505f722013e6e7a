/** The one form that every transform reads. An INSERT is a MERGE with no key and one clause. */
import type { Column, Relation } from "../catalog/types";
import { viewOf, type Kind } from "../ir/change-kinds";
import type { Flow } from "../ir/flows";
import type { KeyPart } from "../ir/keys";
import type { Clause, FromInput, Inputs } from "../ir/tree";
import { constantOf } from "../sql/expr/inspect";
import type { Expr } from "../sql/tree";
import type { ChangeSource } from "./change-source";

export interface Write {
  readonly kind: "write";
  /** The target's name, for messages. */
  readonly target: string;
  /** The columns whose values a transform must account for. */
  readonly columns: readonly Column[];
  readonly source: FromInput;
  /** One for each part of a UNION ALL, or one alone where the parts are grouped together. */
  readonly branches: readonly [Branch, ...Branch[]];
  /** One for each read of changes. */
  readonly parts: readonly Branch[];
  readonly inputs: Inputs;
  /** Null for an INSERT. */
  readonly key: readonly KeyPart[] | null;
  /** With no key: the groups that it inserts have just been deleted. */
  readonly replacesGroups?: boolean;
  /** A NULL key does more than fail to match: it meets a stand-in or a NOT IN, or its row is read again. */
  readonly nullKeyActs: boolean;
  readonly alwaysInserts: boolean;
  /** What ON asks beyond the key. */
  readonly match: readonly Expr[];
  /** An insert has a value for every column, defaults filled in. */
  readonly clauses: readonly Clause[];
}

/** One way from a table's changes to the rows that are written. */
export interface Branch extends Flow {
  readonly table: Relation;
  readonly changes: ChangeSource;
}

export function mayFire(clause: Clause, branch: Branch, kind: Kind): boolean {
  const view = viewOf(branch, kind);
  const mayHold = (condition: Expr): boolean => {
    const value = constantOf(view(condition));
    return value === undefined || value === true;
  };
  return branch.where.every(mayHold) && mayHold(clause.condition) && branch.after.every(mayHold);
}

/** The clauses that can insert a row that is new in the source. */
export function insertsOfNewRows({ branches, clauses, key }: Write): Clause[] {
  const view = viewOf(branches[0]);
  // Without a key there may be several branches, and the first does not speak for the others.
  return clauses.filter(
    ({ action, condition }) => action === "insert" && (!key || constantOf(view(condition)) !== false),
  );
}

/** The key's values as the statement has them, without those that are constant for a new row. */
export function varyingKey({ branches, key }: Write): Expr[] {
  const view = viewOf(branches[0]);
  return (key ?? []).map(({ value }) => value).filter((value) => constantOf(view(value)) === undefined);
}
