// The official SDK and zod, which the build puts in a file of their own so that no other command loads them.
export { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
export { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
export { RootsListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
export * as z from "zod";
