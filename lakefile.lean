import Lake
open Lake DSL

package epsilean where
  leanOptions := #[⟨`autoImplicit, false⟩, ⟨`warningAsError, true⟩]

/-- Every file under `Proofs/` is built, whether or not another imports it. -/
@[default_target]
lean_lib Proofs where
  globs := #[.andSubmodules `Proofs]

/-- Programs that read the proofs: the theorem index, and the oracles that the tests query. -/
@[default_target]
lean_lib Tools where
  globs := #[.submodules `Tools]

/-- The curator, as a program that answers over a pipe. -/
@[default_target]
lean_exe curator where
  root := `Proofs.Run.Main
