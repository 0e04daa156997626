// Recorded Markdown. HTML in it is escaped, images are named instead of loaded, and only web links are links.
import MarkdownIt from "markdown-it";
import type { VNode } from "preact";

const markdown = new MarkdownIt({ html: false, breaks: true });
markdown.validateLink = (url) => /^https?:\/\//i.test(url);
markdown.renderer.rules.image = (tokens, index) =>
  markdown.utils.escapeHtml(`[image: ${tokens[index]?.content} ${tokens[index]?.attrGet("src")}]`);
markdown.renderer.rules.link_open = (tokens, index) =>
  `<a href="${markdown.utils.escapeHtml(String(tokens[index]?.attrGet("href")))}" target="_blank" rel="noreferrer noopener">`;
// Alignment would need inline styles, which the page's policy forbids.
markdown.renderer.rules.th_open = () => "<th>";
markdown.renderer.rules.td_open = () => "<td>";

export function Markdown({ text }: { text: string }): VNode {
  return <div class="markdown" dangerouslySetInnerHTML={{ __html: markdown.render(text) }} />;
}
