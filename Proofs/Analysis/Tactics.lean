/-!
# Small tactics

Core Lean has `grind`, but none of Mathlib's arithmetic tactics. `grind` slows down or fails when
the context holds quantified or nonlinear facts that it does not need, so `arith` shows it only the
facts that a step uses.
-/

namespace Epsilean

/-- Proof by contradiction, naming the negated goal. -/
scoped macro "by_contra " h:ident : tactic =>
  `(tactic| refine Classical.byContradiction fun $h => ?_)

/-- `arith [h₁, h₂]` proves a field identity or a linear inequality from the listed facts, and
`arith` proves it from none. Signs of products and of denominators must be listed. -/
scoped syntax "arith" (" [" term,* "]")? : tactic

macro_rules
  | `(tactic| arith) => `(tactic| ((repeat clear ‹(_ : Prop)›); grind))
  | `(tactic| arith [$facts,*]) => do
    let all ← facts.getElems.foldrM (fun fact rest => `(And.intro $fact $rest)) (← `(True.intro))
    `(tactic| (have facts := $all; revert facts; arith))

end Epsilean
