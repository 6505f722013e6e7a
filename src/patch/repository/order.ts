/** The order in which a deploy runs the statements: that of the input, which is a guess between some files. */
import { baseName } from "../../catalog/names/places";
import type { SourceFile } from "../../input/files";
import { groupBy } from "../../util/collections";
import { reachable } from "../../util/graph";
import type { FileStatement } from "./statements";

/** Rank 0 is the statement's own place. What is added after it has higher ranks. */
export interface DeployPosition {
  readonly anchor: FileStatement;
  readonly rank: number;
}

const NUMBERED = /^\D{0,12}\d/;
const INCLUDE =
  /(?:^[ \t]*(?:!(?:source|load)|execute\s+immediate\s+from)|\{%[-+]?\s*include)\s+['"]?([^'";\r\n]+?\.\w+)(?=['";\s]|$)/gim;

/** For each file that !source, EXECUTE IMMEDIATE FROM or Jinja includes, the first place that does. */
function includersOf(files: readonly SourceFile[]): Map<SourceFile, { file: SourceFile; offset: number }> {
  const byName = groupBy(files, ({ path }) => baseName(path));
  const includers = new Map<SourceFile, { file: SourceFile; offset: number }>();
  for (const file of files) {
    for (const { 1: written = "", index } of file.text.matchAll(INCLUDE)) {
      const ending = `/${written.replaceAll("\\", "/").replace(/^(\.+\/)+/, "")}`;
      const namesakes = byName.get(baseName(written)) ?? [];
      for (const included of namesakes.filter(({ path }) => namesakes.length === 1 || `/${path}`.endsWith(ending))) {
        if (!includers.has(included)) includers.set(included, { file, offset: index });
      }
    }
  }
  return includers;
}

export class DeployOrder {
  private readonly indexes: ReadonlyMap<SourceFile, number>;
  private readonly includers: ReturnType<typeof includersOf>;

  /** `runsAt` is the offset in its file at which a statement runs. */
  constructor(
    files: readonly SourceFile[],
    private readonly runsAt: (statement: FileStatement) => number,
  ) {
    this.indexes = new Map(files.map((file, index) => [file, index]));
    this.includers = includersOf(files);
  }

  isIncluded(file: SourceFile): boolean {
    return this.includers.has(file);
  }

  /** The places that lead to a file, outermost first. */
  includersOf(file: SourceFile): { file: SourceFile; offset: number }[] {
    const files = [...reachable([file], (each) => [this.includers.get(each)?.file ?? each])];
    return files
      .slice(0, -1)
      .flatMap((each) => this.includers.get(each) ?? [])
      .reverse();
  }

  compare(a: DeployPosition, b: DeployPosition): number {
    const [first, second] = [this.route(a).steps, this.route(b).steps];
    const fork = first.findIndex((step, index) => step !== second[index]);
    return fork < 0 ? 0 : (first[fork] ?? 0) - (second[fork] ?? 0);
  }

  /** Their order is known if one file holds or includes both, the user listed both files, or the paths are numbered. */
  isCertain(one: DeployPosition, other: DeployPosition): boolean {
    const [a, b] = [this.route(one).top, this.route(other).top];
    if (a === b || (a.named && b.named)) return true;
    const [first, second] = [a.path.split("/"), b.path.split("/")];
    const fork = first.findIndex((part, index) => part !== second[index]);
    const [mine, theirs] = [first, second].map((parts) => NUMBERED.exec(parts[fork] ?? "")?.[0].slice(0, -1));
    return mine !== undefined && mine === theirs;
  }

  /** A place's outermost including file, and its position as a list of offsets from there. */
  private route({ anchor, rank }: DeployPosition): { top: SourceFile; steps: number[] } {
    const includers = this.includersOf(anchor.file);
    const [top, offsets] = [includers[0]?.file ?? anchor.file, includers.map(({ offset }) => offset)];
    return { top, steps: [this.indexes.get(top) ?? 0, ...offsets, this.runsAt(anchor), anchor.origin.start, rank] };
  }
}
