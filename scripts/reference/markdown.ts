/** The little Markdown that the generated reference needs. */

export function code(text: string): string {
  return `\`${text}\``;
}

/** Help text as prose, in which `<name>` outside a code span would be taken for a tag. */
export function prose(text: string): string {
  return text.replace(/`[^`]*`|</g, (found) => (found === "<" ? "\\<" : found));
}

export function table(heading: string[], rows: string[][]): string {
  const line = (cells: string[]) =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|").replaceAll("\n", " ")).join(" | ")} |`;
  return [line(heading), `|${"---|".repeat(heading.length)}`, ...rows.map(line)].join("\n");
}
