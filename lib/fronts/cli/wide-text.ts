// Measuring and wrapping text beyond ASCII. These take 8 ms to start, so terminal.ts loads them only when it must.
export { default as truncatedWidth } from "fast-string-truncated-width";
export { wrapAnsi } from "fast-wrap-ansi";
