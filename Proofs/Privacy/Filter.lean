import Proofs.Privacy.Analyst
import Proofs.Privacy.Conversion

/-!
# The privacy filter

Whatever an analyst asks, and however it chooses the costs of its queries, what it publishes is
private at the budget with which the curator opened. The proof is one induction on the analyst's
decision tree.

## Main results

* `Analyst.run_isZCDP`, `Analyst.run_isPureDP`: a budget of one kind.
* `Analyst.run_hasRenyiBound`, `Analyst.run_isApproxDP`: a budget pair.
* `Analyst.run_isZCDP_of_sq`: what a pure budget costs in zCDP.

## References

* Rogers, Roth, Ullman and Vadhan, *Privacy Odometers and Filters* (2016).
* Feldman and Zrnic, *Individual Privacy Accounting via a Rényi Filter* (2021).
-/

namespace Epsilean

variable {R : Type} [RealField R] {Data A Query Output : Type} {Answer : Query → Type}
  {adj : Data → Data → Prop}

namespace HasCost

variable {M : Data → Dist R A} {cost : Budget}

theorem nonneg (h : HasCost adj M cost) : 0 ≤ cost.epsilon ∧ 0 ≤ cost.rho := by
  cases h <;> simp [*]

theorem hasRenyiBound : HasCost adj M cost →
    HasRenyiBound adj M (ofRat cost.epsilon) (ofRat cost.rho)
  | pure _ h => ofRat_zero (R := R) ▸ h.hasRenyiBound
  | zcdp _ h => ofRat_zero (R := R) ▸ h.hasRenyiBound

end HasCost

namespace Analyst

variable {answer : (query : Query) → Data → Dist R (Answer query)} {cost : Query → Budget}

/-- The filter in general. Let `ε` and `ρ` put a worth on each budget, such that no query reveals
more than the worth that it uses up. Then a run reveals no more than its opening budget is worth. -/
theorem run_hasRenyiBound_of_worth (ε ρ : Budget → R)
    (nonneg : ∀ budget : Budget, 0 ≤ budget.epsilon → 0 ≤ budget.rho → 0 ≤ ε budget ∧ 0 ≤ ρ budget)
    (paid : ∀ (budget : Budget) query, budget.Affords (cost query) →
      HasRenyiBound adj (answer query) (ε budget - ε (budget.deduct (cost query)))
        (ρ budget - ρ (budget.deduct (cost query))))
    (analyst : Analyst R Query Answer Output) (budget : Budget) (hε : 0 ≤ budget.epsilon)
    (hρ : 0 ≤ budget.rho) :
    HasRenyiBound adj (analyst.run answer cost budget) (ε budget) (ρ budget) := by
  induction analyst generalizing budget with
  | done output =>
    exact (HasRenyiBound.const adj _).mono (nonneg budget hε hρ).1 (nonneg budget hε hρ).2
  | ask query next ih =>
    show HasRenyiBound adj (fun _ => ite _ _ _) _ _
    by_cases affordable : budget.Affords (cost query)
    · have rest (reply : Answer query) := ih (some reply) (budget.deduct (cost query))
        ((Rat.le_iff_sub_nonneg ..).1 affordable.1) ((Rat.le_iff_sub_nonneg ..).1 affordable.2)
      simp only [if_pos affordable]
      exact ((paid budget query affordable).bind rest).mono (by arith) (by arith)
    · simp only [if_neg affordable]
      exact ih none budget hε hρ
  | flip coins next ih =>
    exact ((HasRenyiBound.const adj coins).bind fun n => ih n budget hε hρ).mono
      (by arith) (by arith)

/-- The two parts of a budget pair bound the two parts of the divergence, however the two kinds of
query are interleaved. -/
theorem run_hasRenyiBound (priced : ∀ query, HasCost adj (answer query) (cost query))
    (analyst : Analyst R Query Answer Output) (budget : Budget) (hε : 0 ≤ budget.epsilon)
    (hρ : 0 ≤ budget.rho) :
    HasRenyiBound adj (analyst.run answer cost budget) (ofRat budget.epsilon)
      (ofRat budget.rho) := by
  refine run_hasRenyiBound_of_worth (ofRat ·.epsilon) (ofRat ·.rho)
    (fun _ hε hρ => ⟨ofRat_nonneg.2 hε, ofRat_nonneg.2 hρ⟩) (fun _ query _ => ?_)
    analyst budget hε hρ
  simp only [Budget.deduct, ofRat_sub]
  exact (priced query).hasRenyiBound.mono (by arith) (by arith)

/-- With the budget `(0, ρ)`, every analyst is `ρ`-zCDP. -/
theorem run_isZCDP (priced : ∀ query, HasCost adj (answer query) (cost query))
    (analyst : Analyst R Query Answer Output) {ρ : Rat} (hρ : 0 ≤ ρ) :
    IsZCDP adj (analyst.run answer cost ⟨0, ρ⟩) (ofRat ρ) :=
  (ofRat_zero (R := R) ▸ run_hasRenyiBound priced analyst ⟨0, ρ⟩ Rat.le_refl hρ).isZCDP

/-- With the budget `(ε, 0)`, every analyst is `ε`-DP. -/
theorem run_isPureDP (priced : ∀ query, HasCost adj (answer query) (cost query))
    (analyst : Analyst R Query Answer Output) {ε : Rat} (hε : 0 ≤ ε) :
    IsPureDP adj (analyst.run answer cost ⟨ε, 0⟩) (ofRat ε) :=
  (ofRat_zero (R := R) ▸ run_hasRenyiBound priced analyst ⟨ε, 0⟩ hε Rat.le_refl).isPureDP

/-- With a budget pair, the pure part adds to the conversion of the zCDP part. -/
theorem run_isApproxDP (priced : ∀ query, HasCost adj (answer query) (cost query))
    (analyst : Analyst R Query Answer Output) {ε ρ : Rat} (hε : 0 ≤ ε) (hρ : 0 ≤ ρ) {α : R}
    (hα : 1 < α) (ε' : R) :
    IsApproxDP adj (analyst.run answer cost ⟨ε, ρ⟩) (ofRat ε + ε')
      (conversionDelta (ofRat ρ) ε' α) :=
  (run_hasRenyiBound priced analyst ⟨ε, ρ⟩ hε hρ).isApproxDP_tight hα ε'

/-- If each query of cost `(e, r)` is `(c * e² + r)`-zCDP, a run with budget `(ε, ρ)` is
`(c * ε² + ρ)`-zCDP. Any pure query allows `c = 1 / 2`, and selection allows `c = 1 / 8`. -/
theorem run_isZCDP_of_sq {c : R} (hc : 0 ≤ c) (nonneg : ∀ query, 0 ≤ (cost query).epsilon)
    (priced : ∀ query,
      IsZCDP adj (answer query) (c * ofRat (cost query).epsilon ^ 2 + ofRat (cost query).rho))
    (analyst : Analyst R Query Answer Output) (budget : Budget) (hε : 0 ≤ budget.epsilon)
    (hρ : 0 ≤ budget.rho) :
    IsZCDP adj (analyst.run answer cost budget)
      (c * ofRat budget.epsilon ^ 2 + ofRat budget.rho) := by
  refine (run_hasRenyiBound_of_worth (fun _ => 0) (fun b => c * ofRat b.epsilon ^ 2 + ofRat b.rho)
    (fun _ _ hρ => ⟨le_refl _, add_nonneg (by positivity) (ofRat_nonneg.2 hρ)⟩)
    (fun before query affordable => ?_) analyst budget hε hρ).isZCDP
  have cross_term := mul_le_mul_of_nonneg_left (ofRat_le.2 affordable.1)
    (mul_nonneg hc (ofRat_nonneg.2 (nonneg query)))
  simp only [Budget.deduct, ofRat_sub]
  exact (priced query).hasRenyiBound.mono (by arith) (by arith [cross_term])

/-- A ledger is the same filter, with whole releases for queries. -/
theorem run_isZCDP_of_isZCDP {price : Query → Rat} (nonneg : ∀ query, 0 ≤ price query)
    (priced : ∀ query, IsZCDP adj (answer query) (ofRat (price query)))
    (analyst : Analyst R Query Answer Output) {ρ : Rat} (hρ : 0 ≤ ρ) :
    IsZCDP adj (analyst.run answer (fun query => ⟨0, price query⟩) ⟨0, ρ⟩) (ofRat ρ) :=
  run_isZCDP (fun query => .zcdp (nonneg query) (priced query)) analyst hρ

end Analyst

end Epsilean
