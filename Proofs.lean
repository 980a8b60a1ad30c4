import Proofs.Analysis.Decimal
import Proofs.Claims

/-!
# epsilean's proofs

`import Proofs` and `open Epsilean` give another project every definition, theorem and tactic.
`docs/projects.md` has a worked example.
-/
