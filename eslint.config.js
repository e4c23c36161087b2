import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

// Lowest first: a package may import only those before it.
const LAYERS = [
  'protocol',
  'calls',
  'files',
  'redact',
  'http',
  'config',
  'bus',
  'proc',
  'runtime',
  'client',
  'hermes',
  'jobs',
  'agents',
  'deliver',
  'peers',
  'teams',
  'forge',
  'gates',
  'ops',
  'setup',
  'cli',
];

const importsOnly = (files, allowed) => ({
  files: [files],
  rules: {
    'no-restricted-syntax': [
      'error',
      ...[
        [
          `^@agent-cpr\\u002F(?!(${allowed.join('|')})$)`,
          `Import only these packages here: ${allowed.join(', ') || 'none'}.`,
        ],
        ['^\\..*\\u002F(src|packages|services)\\u002F', 'Import a package as @agent-cpr/NAME. Never import a service.'],
      ].map(([pattern, message]) => ({
        selector: `:matches(ImportDeclaration, ImportExpression, ExportAllDeclaration, ExportNamedDeclaration)[source.value=/${pattern}/]`,
        message,
      })),
    ],
  },
});

export default defineConfig(
  { ignores: ['dist'] },
  js.configs.recommended,
  { languageOptions: { globals: { process: 'readonly', console: 'readonly' } } },
  { files: ['test/**/*.ts'], extends: [tseslint.configs.recommended] },
  {
    files: ['{packages,services,scripts,examples}/**/*.{ts,tsx}'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': [
        'error',
        { ignoreArrowShorthand: true, ignoreVoidReturningFunctions: true },
      ],
      // Hermes still speaks MCP over SSE.
      '@typescript-eslint/no-deprecated': ['error', { allow: ['SSEClientTransport'] }],
      '@typescript-eslint/no-unnecessary-condition': ['error', { allowConstantLoopConditions: true }],
    },
  },
  {
    files: ['{packages/*,services/*}/src/**'],
    rules: {
      'no-restricted-globals': [
        'error',
        { name: 'fetch', message: 'It refuses some ports, such as 10080. Use sendRequest of @agent-cpr/http.' },
      ],
    },
  },
  importsOnly('packages/**', []),
  LAYERS.map((name, index) => importsOnly(`packages/${name}/**`, LAYERS.slice(0, index))),
  importsOnly('services/**', LAYERS),
);
