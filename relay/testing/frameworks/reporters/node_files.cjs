// Narrows a `node --test` that cannot be given files on the command line: one inside a chain of
// commands, or one that names its own files, folders or globs.
"use strict";
const { existsSync } = require("fs");
const path = require("path");

function reaches(argument, file) {
  const place = path.resolve(argument);
  if (file === place || file.startsWith(place + path.sep)) return true;
  return Boolean(path.matchesGlob && path.matchesGlob(file, place));
}

// Call it before Node reads its arguments. If it would run none of the files, it is left alone.
function runOnly(files) {
  const [node, ...given] = process.argv;
  const places = given.length ? given : ["."];
  const own = files.filter((file) => existsSync(file) && places.some((one) => reaches(one, file)));
  // From Node 21 on each argument is a glob, in which such a name would not match itself.
  const names = own.map((file) => `./${path.relative(".", file)}`);
  if (!names.length || names.some((name) => /[[\]{}()*?!]/.test(name))) return;
  process.argv = [node, ...names];
}

module.exports = { runOnly };
