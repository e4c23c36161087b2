import { join } from 'node:path';
import ts from 'typescript';
import { ROOT } from '../../bundles.ts';
import { catalog, leaf, literal, union, type Shape } from './shape.ts';

const PRIMITIVES: [ts.TypeFlags, string][] = [
  [ts.TypeFlags.Any | ts.TypeFlags.Unknown, 'any'],
  [ts.TypeFlags.StringLike, 'string'],
  [ts.TypeFlags.NumberLike, 'number'],
  [ts.TypeFlags.Null, 'null'],
  [ts.TypeFlags.VoidLike, 'undefined'],
  [ts.TypeFlags.Never, 'never'],
  [ts.TypeFlags.NonPrimitive, 'object'],
  // Its instances are compared where they are used.
  [ts.TypeFlags.Instantiable, 'generic'],
];

/** What a module exports, as the compiler sees it: values by name, and types as `type NAME`. */
export function shapeOfModule(file: string): Shape {
  const { config } = ts.readConfigFile(join(ROOT, 'tsconfig.json'), (path) => ts.sys.readFile(path)) as {
    config: object;
  };
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, ROOT, undefined, join(ROOT, 'tsconfig.json'));
  const program = ts.createProgram([file], options);
  const checker = program.getTypeChecker();
  const source = program.getSourceFile(file);
  const module = source && checker.getSymbolAtLocation(source);
  if (!module) throw new Error(`${file} is not a module.`);
  const reader = new TypeReader(checker);
  const entries = checker.getExportsOfModule(module).flatMap((exported) => {
    const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    const found: [string, Shape][] = [];
    if (symbol.flags & ts.SymbolFlags.Value && !exported.declarations?.some(ts.isTypeOnlyImportOrExportDeclaration))
      found.push([exported.name, reader.read(checker.getTypeOfSymbol(symbol))]);
    if (symbol.flags & ts.SymbolFlags.Type)
      found.push([`type ${exported.name}`, reader.read(checker.getDeclaredTypeOfSymbol(symbol))]);
    return found;
  });
  return catalog(entries);
}

const isBuiltIn = (symbol: ts.Symbol): boolean =>
  symbol.declarations?.some((node) => /node_modules\/(typescript|@types)\//.test(node.getSourceFile().fileName)) ??
  false;

class TypeReader {
  readonly #checker: ts.TypeChecker;
  readonly #open = new Set<ts.Type>();

  constructor(checker: ts.TypeChecker) {
    this.#checker = checker;
  }

  read(type: ts.Type, isOptional: boolean = false): Shape {
    const members = (type.isUnion() ? type.types : [type]).filter(
      ({ flags }) => !(isOptional && flags & ts.TypeFlags.Undefined),
    );
    const shape = members.length > 0 ? union(members.map((member) => this.#readOne(member))) : leaf('undefined');
    return { ...shape, isOptional };
  }

  #readOne(type: ts.Type): Shape {
    if (type.isStringLiteral() || type.isNumberLiteral()) return leaf(literal(type.value));
    if (type.flags & ts.TypeFlags.BooleanLiteral) return leaf(this.#checker.typeToString(type));
    const bound = type.flags & ts.TypeFlags.TypeParameter ? type.getConstraint() : undefined;
    if (bound) return this.read(bound);
    const [, primitive] = PRIMITIVES.find(([flags]) => type.flags & flags) ?? [];
    if (primitive) return leaf(primitive);
    if (this.#open.has(type)) return leaf('itself');
    this.#open.add(type);
    const shape = this.#readObject(type);
    this.#open.delete(type);
    return shape;
  }

  #readObject(type: ts.Type): Shape {
    const checker = this.#checker;
    const items = checker.isArrayType(type) || checker.isTupleType(type) ? type.getNumberIndexType() : undefined;
    if (items) return { types: ['array'], children: { '[]': this.read(items) } };
    const symbol = type.getSymbol();
    if (symbol && symbol.flags & (ts.SymbolFlags.Interface | ts.SymbolFlags.Class) && isBuiltIn(symbol)) {
      const [argument] = (type as ts.TypeReference).typeArguments ?? [];
      const isGeneric = Boolean((type as Partial<ts.TypeReference>).target?.typeParameters?.length);
      return { types: [symbol.name], children: argument && isGeneric ? { '<1>': this.read(argument) } : {} };
    }
    const fields = checker
      .getPropertiesOfType(type)
      .filter((field) => !isBuiltIn(field) && !/^(#|prototype$)/.test(field.name))
      .map((field): [string, Shape] => [
        field.name,
        this.read(checker.getTypeOfSymbol(field), Boolean(field.flags & ts.SymbolFlags.Optional)),
      ]);
    const values = type.getStringIndexType();
    if (values) fields.push(['{}', this.read(values)]);
    const signatures = [...type.getCallSignatures(), ...type.getConstructSignatures()];
    if (signatures.length === 0) return { types: ['object'], children: Object.fromEntries(fields) };
    const { children } = union(signatures.map((signature) => this.#readSignature(signature)));
    return { types: ['function'], children: { ...Object.fromEntries(fields), ...children } };
  }

  #readSignature(signature: ts.Signature): Shape {
    const checker = this.#checker;
    const parameters = signature.parameters.flatMap((parameter) => {
      const type = checker.getTypeOfSymbol(parameter);
      const node = parameter.valueDeclaration as ts.ParameterDeclaration;
      if (!node.dotDotDotToken) return this.read(type, checker.isOptionalParameter(node));
      if (!checker.isTupleType(type)) return this.read(type, true);
      const tuple = type as ts.TupleTypeReference;
      return checker.getTypeArguments(tuple).map((item, index) => this.read(item, index >= tuple.target.minLength));
    });
    const numbered = parameters.map((shape, index): [string, Shape] => [`(${index + 1})`, shape]);
    return {
      types: ['function'],
      children: { ...Object.fromEntries(numbered), returns: this.read(signature.getReturnType()) },
    };
  }
}
