import Proofs.Analysis.Construction.Exp
import Proofs.Mechanisms.ExponentialPrivacy
import Proofs.Mechanisms.ExponentialUtility
import Proofs.Mechanisms.Gaussian
import Proofs.Mechanisms.Laplace
import Proofs.Privacy.Examples
import Proofs.Privacy.Filter
import Proofs.Privacy.Group
import Proofs.Probability.LaplaceTail
import Proofs.Probability.Tail

namespace Epsilean.Claims

/-! ## The definitions are not empty -/

/-- The real numbers exist, so a theorem about every `RealField` is about something. -/
theorem realField_nonempty : ∃ R : Type, Nonempty (RealField R) :=
  Construction.realField_nonempty

/-- Telling the truth about a bit three times in four is `ε`-DP exactly when `ε ≥ log 3`. -/
theorem isPureDP_example {R : Type} [RealField R] (ε : R) :
    IsPureDP (· ≠ ·) randomizedResponse ε ↔ log 3 ≤ ε :=
  isPureDP_randomizedResponse_iff

/-- Publishing a bit one time in ten is not `ε`-DP for any `ε`. -/
theorem isPureDP_counterexample {R : Type} [RealField R] (ε : R) :
    ¬ IsPureDP (· ≠ ·) occasionalLeak ε :=
  not_isPureDP_occasionalLeak ε

/-- Publishing a bit one time in ten is `(0, 1/10)`-DP. -/
theorem isApproxDP_example {R : Type} [RealField R] :
    IsApproxDP (· ≠ ·) occasionalLeak (0 : R) (1 / 10) :=
  isApproxDP_occasionalLeak

/-- Publishing a bit one time in ten is not `(ε, δ)`-DP for any `δ` below `1/10`. -/
theorem isApproxDP_counterexample {R : Type} [RealField R] (ε δ : R) (hδ : δ < 1 / 10) :
    ¬ IsApproxDP (· ≠ ·) occasionalLeak ε δ :=
  not_isApproxDP_occasionalLeak ε hδ

/-- Telling the truth about a bit three times in four is `(log 3)² / 2`-zCDP. -/
theorem isZCDP_example {R : Type} [RealField R] :
    IsZCDP (· ≠ ·) randomizedResponse (log (3 : R) ^ 2 / 2) :=
  isZCDP_randomizedResponse

/-- Publishing a bit one time in ten is not `ρ`-zCDP for any `ρ`. -/
theorem isZCDP_counterexample {R : Type} [RealField R] (ρ : R) :
    ¬ IsZCDP (· ≠ ·) occasionalLeak ρ :=
  not_isZCDP_occasionalLeak ρ

/-! ## Noise and selection -/

/-- Independent discrete Gaussian noise on each entry of a vector, whose squared L2 sensitivity is
at most `boundSq`, gives `boundSq / 2σ²`-zCDP. -/
theorem discreteGaussian_isZCDP {R : Type} [RealField R] {Data : Type} (adj : Data → Data → Prop)
    (f : Data → List Int) (boundSq : Int) (sigmaSq : R) (pos : 0 < sigmaSq)
    (sensitivity : ∀ x y, adj x y → (f x).length = (f y).length ∧ l2DistSq (f x) (f y) ≤ boundSq) :
    IsZCDP adj (fun x => addNoise (discreteGaussian sigmaSq) (f x))
      ((boundSq : R) / (2 * sigmaSq)) :=
  gaussianMechanism_isZCDP pos sensitivity

/-- Discrete Gaussian noise reaches `±t` with probability at most `2 exp (-t² / 2σ²)`. -/
theorem discreteGaussian_tail {R : Type} [RealField R] (sigmaSq t : R) (pos : 0 < sigmaSq)
    (ht : 0 ≤ t) :
    (discreteGaussian sigmaSq).prob (fun noise => t ≤ |(noise : R)|) ≤
      2 * exp (-t ^ 2 / (2 * sigmaSq)) :=
  Epsilean.discreteGaussian_tail pos ht

/-- Independent discrete Laplace noise on each entry of a vector, whose L1 sensitivity is at most
`bound`, gives `bound / scale`-DP. -/
theorem discreteLaplace_isPureDP {R : Type} [RealField R] {Data : Type} (adj : Data → Data → Prop)
    (f : Data → List Int) (bound : Int) (scale : R) (pos : 0 < scale)
    (sensitivity : ∀ x y, adj x y → (f x).length = (f y).length ∧ l1Dist (f x) (f y) ≤ bound) :
    IsPureDP adj (fun x => addNoise (discreteLaplace scale) (f x)) ((bound : R) / scale) :=
  laplaceMechanism_isPureDP pos sensitivity

/-- The exact chance that discrete Laplace noise reaches `±t`, for a whole number `t ≥ 1`. -/
theorem discreteLaplace_tail {R : Type} [RealField R] (scale : R) (t : Nat) (pos : 0 < scale)
    (ht : 1 ≤ t) :
    (discreteLaplace scale).prob (fun noise => t ≤ noise.natAbs) =
      2 * exp (-(t : R) / scale) / (1 + exp (-1 / scale)) :=
  Epsilean.discreteLaplace_tail pos ht

/-- Picking a candidate with weight `exp (-ε * score / 2Δ)` is `ε`-DP, if no score moves by more
than `Δ` between neighbors. -/
theorem exponentialMechanism_isPureDP {R : Type} [RealField R] {Data A : Type}
    (adj : Data → Data → Prop) (candidates : List A) (nonempty : candidates ≠ [])
    (score : Data → A → R) (ε Δ : R) (hε : 0 ≤ ε) (hΔ : 0 < Δ)
    (sensitivity : ∀ x y, adj x y → ∀ a ∈ candidates, |score x a - score y a| ≤ Δ) :
    IsPureDP adj (exponentialMechanism candidates nonempty (ε / (2 * Δ)) score) ε :=
  exponentialMechanism_calibrated_isPureDP hε hΔ sensitivity

/-- The exponential mechanism at `ε` is `ε² / 8`-zCDP: a quarter of what `ε`-DP alone implies. -/
theorem exponentialMechanism_isZCDP {R : Type} [RealField R] {Data A : Type}
    (adj : Data → Data → Prop) (candidates : List A) (nonempty : candidates ≠ [])
    (score : Data → A → R) (ε Δ : R) (hε : 0 ≤ ε) (hΔ : 0 < Δ)
    (sensitivity : ∀ x y, adj x y → ∀ a ∈ candidates, |score x a - score y a| ≤ Δ) :
    IsZCDP adj (exponentialMechanism candidates nonempty (ε / (2 * Δ)) score) (ε ^ 2 / 8) :=
  exponentialMechanism_calibrated_isZCDP hε hΔ sensitivity

/-- Among `n` candidates, the exponential mechanism misses the best score by `log (n / β) / rate` or
more with probability at most `β`. For `ε`-DP the rate is `ε / 2Δ`. -/
theorem exponentialMechanism_utility {R : Type} [RealField R] {Data A : Type} (candidates : List A)
    (nonempty : candidates ≠ []) (score : Data → A → R) (x : Data) (best : A)
    (mem : best ∈ candidates) (rate β : R) (hrate : 0 < rate) (hβ : 0 < β) :
    (exponentialMechanism candidates nonempty rate score x).prob
      (fun a => score x best + log (candidates.length / β) / rate ≤ score x a) ≤ β :=
  Epsilean.exponentialMechanism_utility hrate mem x hβ

/-! ## Composition, groups and conversion -/

/-- Processing an output further, even at random, costs no privacy. -/
theorem isZCDP_postprocess {R : Type} [RealField R] {Data A B : Type} (adj : Data → Data → Prop)
    (M : Data → Dist R A) (process : A → Dist R B) (ρ : R) (h : IsZCDP adj M ρ) :
    IsZCDP adj (fun x => (M x).bind process) ρ :=
  IsZCDP.postprocess h process

/-- Under zCDP the costs of `n` rounds add, though each round sees the outputs before it. -/
theorem isZCDP_compose {R : Type} [RealField R] {Data A : Type} (adj : Data → Data → Prop)
    (round : Nat → List A → Data → Dist R A) (ρ : Nat → R) (n : Nat)
    (h : ∀ i history, IsZCDP adj (round i history) (ρ i)) :
    IsZCDP adj (adaptiveRounds round n) (∑ i ∈ List.range n, ρ i) :=
  isZCDP_adaptiveRounds h n

/-- Under pure DP the costs of `n` rounds add, though each round sees the outputs before it. -/
theorem isPureDP_compose {R : Type} [RealField R] {Data A : Type} (adj : Data → Data → Prop)
    (round : Nat → List A → Data → Dist R A) (ε : Nat → R) (n : Nat)
    (h : ∀ i history, IsPureDP adj (round i history) (ε i)) :
    IsPureDP adj (adaptiveRounds round n) (∑ i ∈ List.range n, ε i) :=
  isPureDP_adaptiveRounds h n

/-- Between data sets at most `k` steps apart, an `ε`-DP mechanism is `k ε`-DP. -/
theorem isPureDP_group {R : Type} [RealField R] {Data A : Type} (adj : Data → Data → Prop)
    (M : Data → Dist R A) (ε : R) (hε : 0 ≤ ε) (k : Nat) (h : IsPureDP adj M ε) :
    IsPureDP (Within adj k) M (k * ε) :=
  IsPureDP.group h hε k

/-- Between data sets at most `k` steps apart, a `ρ`-zCDP mechanism is `k² ρ`-zCDP. -/
theorem isZCDP_group {R : Type} [RealField R] {Data A : Type} (adj : Data → Data → Prop)
    (M : Data → Dist R A) (ρ : R) (hρ : 0 ≤ ρ) (k : Nat) (h : IsZCDP adj M ρ) :
    IsZCDP (Within adj k) M ((k : R) ^ 2 * ρ) :=
  IsZCDP.group h hρ k

/-- `ε`-DP implies `ε² / 2`-zCDP, when being neighbors is symmetric. -/
theorem isPureDP_isZCDP {R : Type} [RealField R] {Data A : Type} (adj : Data → Data → Prop)
    (symm : ∀ x y, adj x y → adj y x) (M : Data → Dist R A) (ε : R) (h : IsPureDP adj M ε) :
    IsZCDP adj M (ε ^ 2 / 2) :=
  IsPureDP.isZCDP h symm

/-- `ρ`-zCDP implies `(ρ + 2 √(ρ log (1 / δ)), δ)`-DP (Bun and Steinke). -/
theorem isZCDP_isApproxDP {R : Type} [RealField R] {Data A : Type} (adj : Data → Data → Prop)
    (M : Data → Dist R A) (ρ δ : R) (hρ : 0 < ρ) (h₀ : 0 < δ) (h₁ : δ < 1) (h : IsZCDP adj M ρ) :
    IsApproxDP adj M (ρ + 2 * sqrt (ρ * log (1 / δ))) δ :=
  IsZCDP.isApproxDP h hρ h₀ h₁

/-- For every order `α > 1`, `ρ`-zCDP implies `(ε, δ)`-DP with
`δ = exp ((α - 1) (α ρ - ε)) * (1 - 1 / α) ^ α / (α - 1)` (Canonne, Kamath and Steinke). -/
theorem isZCDP_isApproxDP_tight {R : Type} [RealField R] {Data A : Type} (adj : Data → Data → Prop)
    (M : Data → Dist R A) (ρ ε α : R) (hα : 1 < α) (h : IsZCDP adj M ρ) :
    IsApproxDP adj M ε (exp ((α - 1) * (α * ρ - ε)) * exp (α * log (1 - 1 / α)) / (α - 1)) :=
  IsZCDP.isApproxDP_tight h hα ε

/-! ## Budgets hold against every analyst -/

/-- If every query is honestly priced, a curator who opens with the budget `(0, ρ)` is `ρ`-zCDP,
whatever the analyst asks and however it chooses the costs. -/
theorem filter_isZCDP {R : Type} [RealField R] {Data Query Output : Type} {Answer : Query → Type}
    (adj : Data → Data → Prop) (answer : (query : Query) → Data → Dist R (Answer query))
    (cost : Query → Budget) (priced : ∀ query, HasCost adj (answer query) (cost query))
    (analyst : Analyst R Query Answer Output) (ρ : Rat) (hρ : 0 ≤ ρ) :
    IsZCDP adj (analyst.run answer cost ⟨0, ρ⟩) (ofRat ρ) :=
  Analyst.run_isZCDP priced analyst hρ

/-- A curator who opens with the budget `(ε, 0)` is `ε`-DP, for every analyst. -/
theorem filter_isPureDP {R : Type} [RealField R] {Data Query Output : Type} {Answer : Query → Type}
    (adj : Data → Data → Prop) (answer : (query : Query) → Data → Dist R (Answer query))
    (cost : Query → Budget) (priced : ∀ query, HasCost adj (answer query) (cost query))
    (analyst : Analyst R Query Answer Output) (ε : Rat) (hε : 0 ≤ ε) :
    IsPureDP adj (analyst.run answer cost ⟨ε, 0⟩) (ofRat ε) :=
  Analyst.run_isPureDP priced analyst hε

/-- A curator who opens with the budget `(ε, ρ)` is `(ε + ε', δ)`-DP, where `(ε', δ)` is the tight
conversion of `ρ`. The analyst may interleave the two kinds of query as it likes. -/
theorem filter_isApproxDP {R : Type} [RealField R] {Data Query Output : Type}
    {Answer : Query → Type} (adj : Data → Data → Prop)
    (answer : (query : Query) → Data → Dist R (Answer query)) (cost : Query → Budget)
    (priced : ∀ query, HasCost adj (answer query) (cost query))
    (analyst : Analyst R Query Answer Output) (ε ρ : Rat) (hε : 0 ≤ ε) (hρ : 0 ≤ ρ) (ε' α : R)
    (hα : 1 < α) :
    IsApproxDP adj (analyst.run answer cost ⟨ε, ρ⟩) (ofRat ε + ε')
      (exp ((α - 1) * (α * ofRat ρ - ε')) * exp (α * log (1 - 1 / α)) / (α - 1)) :=
  Analyst.run_isApproxDP priced analyst hε hρ hα ε'

/-- A ledger that opens with `ρ`, and refuses any release that it cannot pay for, keeps all its
releases together `ρ`-zCDP. Each release and its price may depend on the releases before it. -/
theorem ledger_isZCDP {R : Type} [RealField R] {Data Release Output : Type}
    {Result : Release → Type} (adj : Data → Data → Prop)
    (publish : (release : Release) → Data → Dist R (Result release)) (price : Release → Rat)
    (nonneg : ∀ release, 0 ≤ price release)
    (priced : ∀ release, IsZCDP adj (publish release) (ofRat (price release)))
    (publisher : Analyst R Release Result Output) (ρ : Rat) (hρ : 0 ≤ ρ) :
    IsZCDP adj (publisher.run publish (fun release => ⟨0, price release⟩) ⟨0, ρ⟩) (ofRat ρ) :=
  Analyst.run_isZCDP_of_isZCDP nonneg priced publisher hρ

end Epsilean.Claims
