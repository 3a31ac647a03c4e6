// Usage: node bundle.js OUTPUT.cpp, in a folder that has node_modules. Writes web_files() with the page, gzipped.
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, extname, resolve } from "node:path";
import process from "node:process";
import { fileURLToPath, URL } from "node:url";
import { gzipSync } from "node:zlib";

const esbuild = createRequire(resolve("package.json"))("esbuild");
const source = (name) => fileURLToPath(new URL(`src/${name}`, import.meta.url));
const types = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };
const notice = `/*! Includes uPlot.\n\n${readFileSync("node_modules/uplot/LICENSE", "utf8")}\n*/`;

const { outputFiles } = esbuild.buildSync({
  entryPoints: ["page.ts", "page.css", "index.html", "icon.svg"].map(source),
  loader: { ".html": "copy", ".svg": "copy" },
  alias: { uplot: "./node_modules/uplot" },
  banner: { js: notice, css: notice },
  target: ["chrome117", "firefox121", "safari16.4"],
  bundle: true,
  minify: true,
  outdir: ".",
  write: false,
});

const entries = outputFiles.map(({ path, contents }) => {
  const gzipped = gzipSync(contents, { level: 9 });
  const literal = gzipped.toString("hex").replace(/../g, "\\x$&");
  const name = basename(path).replace("index.html", "");
  return `{"/${name}", "${types[extname(path)]}; charset=utf-8", {"${literal}", ${gzipped.length}}},`;
});

writeFileSync(
  process.argv[2],
  `#include "export/web_files.hpp"
std::span<const gpumeter::WebFile> gpumeter::web_files() {
  static constexpr WebFile files[] = {
${entries.join("\n")}
  };
  return files;
}
`,
);
