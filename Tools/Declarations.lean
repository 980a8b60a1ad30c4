import Lean

/-!
# Reading Lean's environment

Which declarations belong to a project, where they stand, and what they use.
-/

namespace Epsilean.Tools

open Lean

/-- The module that declares `name`. For the file being elaborated it is that file's own. -/
def moduleOf (env : Environment) (name : Name) : Name :=
  match env.getModuleIdxFor? name with
  | some index => env.header.moduleNames[index.toNat]!
  | none => env.mainModule

/-- Every declaration of the chosen modules, and of the file being elaborated. -/
def declarationsOf (env : Environment) (chosen : Name → Bool) : Array Name :=
  let imported := (env.header.moduleNames.zip env.header.moduleData).flatMap fun (module, data) =>
    if chosen module then data.constNames else #[]
  env.constants.foldStage2 (fun names name _ => names.push name) imported

/-- Whether `name` is a theorem. -/
def isTheorem (env : Environment) (name : Name) : Bool :=
  (env.find? name).any (· matches .thmInfo _)

/-- The file and lines of a declaration, or `null` for one that Lean generated. -/
def positionOf (name : Name) : MetaM Json := do
  let some ranges ← findDeclarationRanges? name | return .null
  let file := "/".intercalate ((moduleOf (← getEnv) name).components.map (·.toString false))
  return json% {
    name: $(toString (privateToUserName name)), file: $(file ++ ".lean"),
    line: $(ranges.range.pos.line), end_line: $(ranges.range.endPos.line) }

/-- Whether someone wrote `name`. Lean generates fields, constructors, matchers and the like. -/
def isWritten (name : Name) : MetaM Bool := do
  let env ← getEnv
  let generated := (privateToUserName name).isInternalDetail || env.isProjectionFn name ||
    isAuxRecursor env name || isNoConfusion env name ||
    (env.find? name).any (· matches .ctorInfo _ | .recInfo _)
  return !generated && (← findDeclarationRanges? name).isSome

/-- The names that a declaration mentions. For a type, those include its constructors. -/
def mentions (env : Environment) (name : Name) : Array Name :=
  match env.find? name with
  | some (.inductInfo type) => type.type.getUsedConstants ++ type.ctors
  | some info =>
    info.type.getUsedConstants ++ ((info.value? true).map (·.getUsedConstants)).getD #[]
  | none => #[]

/-- Everything that `next` leads to from `start`, in the order in which it is found. -/
def reachable {m : Type → Type} [Monad m] (next : Name → m (Array Name)) (start : Array Name) :
    m (Array Name) := do
  let mut found := start.toList.eraseDups.toArray
  let mut seen := Std.HashSet.ofArray found
  let mut position := 0
  while position < found.size do
    for name in ← next found[position]! do
      unless seen.contains name do
        seen := seen.insert name
        found := found.push name
    position := position + 1
  return found

end Epsilean.Tools
