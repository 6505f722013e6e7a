import { parsers } from "prettier/plugins/markdown";

/** Every node of the document, as a Markdown parser that is not ours reads it. */
export function markdownNodes(markdown: string) {
  const flat = (node) => [node, ...(node.children ?? []).flatMap(flat)];
  return flat(parsers.markdown.parse(markdown, {}));
}
