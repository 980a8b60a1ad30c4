import Lean

/-!
# The theorem index

`#export_index "file.json"` writes what Lean's own environment knows: each claim with its statement,
docstring, position and axioms; the axioms of *every* declaration of the project; and any
declaration whose compiled code is not its definition.
-/

namespace Epsilean.Tools

open Lean Elab Command

/-- The module that declares `name`. For the file being elaborated it is that file's own. -/
def moduleOf (env : Environment) (name : Name) : Name :=
  match env.getModuleIdxFor? name with
  | some index => env.header.moduleNames[index.toNat]!
  | none => env.mainModule

/-- Whether `name` is declared under `Proofs/` or in the file being elaborated. -/
def isOurs (env : Environment) (name : Name) : Bool :=
  (`Proofs).isPrefixOf (moduleOf env name) || (env.getModuleIdxFor? name).isNone

/-- Every declaration under `Proofs/` and in the file being elaborated. -/
def ourDeclarations (env : Environment) : Array Name :=
  let imported := (env.header.moduleNames.zip env.header.moduleData).flatMap fun (module, data) =>
    if (`Proofs).isPrefixOf module then data.constNames else #[]
  env.constants.foldStage2 (fun names name _ => names.push name) imported

/-- The file and lines of a declaration, or `null` for one that Lean generated. -/
def positionOf (name : Name) : MetaM Json := do
  let some ranges ← findDeclarationRanges? name | return .null
  let file := "/".intercalate ((moduleOf (← getEnv) name).components.map toString) ++ ".lean"
  return json% {
    name: $(toString name), file: $file,
    line: $(ranges.range.pos.line), end_line: $(ranges.range.endPos.line) }

/-- The theorem of ours that a claim's proof applies. -/
def closingTheorem (env : Environment) (proof : Expr) : Option Name :=
  let isOurTheorem name := isOurs env name && (env.find? name).any (· matches .thmInfo _)
  let head := proof.getLambdaBody.getAppFn.constName?.filter isOurTheorem
  head <|> proof.getUsedConstants.find? isOurTheorem

/-- Names as a sorted JSON array without repeats. -/
def namesToJson (names : Array Name) : Json :=
  toJson ((names.map toString).qsort (· < ·)).toList.eraseDups

/-- One entry of the index. -/
def describeClaim (claim : TheoremVal) : MetaM Json := do
  let env ← getEnv
  let signature ← PrettyPrinter.ppSignature claim.name
  let statement := (signature.fmt.pretty 100).replace "Epsilean.Claims." ""
  let proof ← (closingTheorem env claim.value).mapM positionOf
  return json% {
    name: $(toString (claim.name.replacePrefix `Epsilean.Claims .anonymous)),
    statement: $statement,
    docstring: $(((← findDocString? env claim.name).getD "").trimAscii.toString),
    position: $(← positionOf claim.name),
    proof: $proof,
    axioms: $(namesToJson (← collectAxioms claim.name)) }

/-- The whole index. -/
def index : MetaM Json := do
  let env ← getEnv
  let declarations := ourDeclarations env
  let mut claims := #[]
  for name in declarations do
    if let some (.thmInfo claim) := env.find? name then
      if name.getPrefix == `Epsilean.Claims && !name.isInternalDetail then
        claims := claims.push (← describeClaim claim)
  let replaced := declarations.filter fun name =>
    (Compiler.getImplementedBy? env name).isSome || isExtern env name
  return json% {
    lean: $versionString,
    claims: $claims,
    axioms: $(namesToJson (← declarations.flatMapM collectAxioms)),
    replaced: $(namesToJson replaced),
    modules: $(namesToJson (env.header.moduleNames.filter (`Proofs).isPrefixOf)) }

/-- Write the index of everything imported to a file. -/
elab "#export_index " path:str : command => do
  IO.FS.writeFile path.getString (← liftTermElabM index).compress

end Epsilean.Tools
