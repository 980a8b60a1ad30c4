import Tools.Declarations

/-!
# What could clash with another library

A library such as Mathlib can be imported beside ours if all that we add stays inside the namespace
`Epsilean`: names, notation, macros, and instances for types that are not ours.
-/

namespace Epsilean.Tools

open Lean

/-- What the proofs, and the file being elaborated, add to an extension without a scope. -/
private def unscoped {α β σ : Type} [Inhabited σ] (extension : ScopedEnvExtension α β σ)
    (env : Environment) : Array α :=
  let imported := env.header.moduleNames.zipIdx.flatMap fun (module, index) =>
    if (`Proofs).isPrefixOf module then extension.ext.getModuleEntries env index else #[]
  (imported ++ (extension.ext.getState env).newEntries.toArray).filterMap fun
    | .global entry => some entry
    | .scoped .. => none

/-- Everything of ours that is in force where `Epsilean` is not open. -/
def clashes (env : Environment) : Array String :=
  let inside (name : Name) := (`Epsilean).isPrefixOf name
  -- A program must call its entry point `main`. Nothing imports that module.
  let isEntryPoint (name : Name) := name.getRoot == `main && moduleOf env name == `Proofs.Run.Main
  -- Lean makes a reserved name, such as `List.map.eq_1`, on demand, and merges the copies.
  let names := (declarationsOf env (`Proofs).isPrefixOf).filter fun name =>
    !inside name && !isPrivateName name && !isReservedName env name &&
      !isEntryPoint name
  let notations := (unscoped Parser.parserExtension env).filterMap fun
    | .token token => some s!"the token {token}"
    | .category category .. => some s!"the syntax category {category}"
    | .parser _ name _ => some s!"the notation {name}"
    | .kind _ => none
  let macros := (unscoped Elab.macroAttribute.ext env).filter fun entry =>
    !inside (privateToUserName entry.key)
  let instances := (unscoped Meta.instanceExtension env).filterMap (·.globalName?)
    |>.filter fun name =>
      (env.find? name).all (!·.type.getUsedConstants.any (inside ∘ privateToUserName))
  names.map (s!"the name {·}") ++ notations ++ macros.map (s!"a macro for {·.key}") ++
    instances.map (s!"the instance {·}")

end Epsilean.Tools
