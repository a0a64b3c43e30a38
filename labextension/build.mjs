// Builds the widget and the plug-in, which are committed so that installing needs no Node.
// `--widget` builds only the widget. `--check` fails if either is older than its sources.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const BUNDLED = ["diff", "preact"];
const STAMP = "prebuilt.sha256";

const widget = {
  entryPoints: ["src/widget/loader.ts", "src/widget/inspector.tsx"],
  outdir: "../jupyter_graphmode/notebook/static",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  loader: { ".css": "text" },
};

// The plug-in's bundle differs from build to build, so a hash of its sources stands for it.
function pluginHash() {
  const inFolder = (folder) => readdirSync(folder).map((name) => `${folder}/${name}`);
  const paths = [
    "package.json",
    "src/protocol.ts",
    ...inFolder("src/plugin"),
    ...inFolder("schema"),
  ];
  const hash = createHash("sha256");
  for (const path of paths.filter((one) => statSync(one).isFile()).sort()) {
    hash.update(`${path}\n${readFileSync(path, "utf8").replaceAll("\r", "")}`);
  }
  return `${hash.digest("hex")}\n`;
}

if (process.argv.includes("--check")) {
  const { outputFiles } = await build({ ...widget, write: false });
  const expected = [...outputFiles, { path: STAMP, text: pluginHash() }];
  for (const { path } of expected.filter((one) => readFileSync(one.path, "utf8") !== one.text)) {
    console.error(`${path} is stale: run \`npm run build\` in labextension/`);
    process.exitCode = 1;
  }
} else {
  await build(widget);
  const notice = (name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`;
  writeFileSync(`${widget.outdir}/LICENSES.txt`, BUNDLED.map(notice).join("\n\n"));
  if (!process.argv.includes("--widget")) {
    const entryPoints = ["src/plugin/index.ts"];
    await build({ entryPoints, outdir: "lib", bundle: true, format: "esm", packages: "external" });
    execFileSync("jupyter-builder", ["build", "."], { stdio: "inherit" });
    writeFileSync(STAMP, pluginHash());
  }
}
