import js from "@eslint/js";
import globals from "globals";

const MARKUP_SINKS = ["innerHTML", "outerHTML", "insertAdjacentHTML", "write"];

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": ["error", ...MARKUP_SINKS.map((property) => ({ property, message: "Text from a trace must stay text." }))],
    },
  },
  {
    files: ["shipped.js"],
    rules: { "no-use-before-define": ["error", { functions: false, classes: false, variables: false }] },
  },
  { files: ["test/**", "bench/**"], languageOptions: { globals: globals.node } },
];
