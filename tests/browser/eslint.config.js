import js from "@eslint/js";
import globals from "globals";

const MARKUP = "Text must stay text: build elements with h().";
const LINKER = "A recording's linker knows only named imports, and exports of declarations.";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  {
    files: ["src/**"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: MARKUP,
        })),
      ],
      "no-restricted-syntax": [
        "error",
        ...[
          "ImportDefaultSpecifier, ImportNamespaceSpecifier, ImportExpression",
          "ExportDefaultDeclaration, ExportAllDeclaration, ExportSpecifier",
        ].map((selector) => ({ selector, message: LINKER })),
      ],
    },
  },
];
