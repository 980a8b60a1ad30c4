import Proofs.Privacy.Renyi

/-!
# One notion for pure DP and zCDP together

`HasRenyiBound adj M ε ρ` bounds the divergence of order `α` by `ε + α * ρ`. Bun and Steinke (2016)
call it `(ε, ρ)`-zCDP. With `ρ = 0` it is pure DP (`isPureDP_iff_hasRenyiBound`) and with `ε = 0` it
is zCDP (`isZCDP_iff_hasRenyiBound`), so composition is proved once, and the two kinds of mechanism
may be mixed.
-/

namespace Epsilean

variable {R : Type} [RealField R] {Data A B : Type} {adj : Data → Data → Prop}
  {M : Data → Dist R A} {ε ρ ε' ρ' : R}

/-- Between neighbors, the Rényi divergence of every order `α > 1` is at most `ε + α * ρ`. -/
def HasRenyiBound (adj : Data → Data → Prop) (M : Data → Dist R A) (ε ρ : R) : Prop :=
  ∀ x y, adj x y → ∀ α : R, 1 < α → renyiMoment α (M x) (M y) ≤ eexp ((α - 1) * (ε + α * ρ))

/-- For discrete outputs, pure DP can be checked one output at a time. -/
theorem isPureDP_iff_mass_le :
    IsPureDP adj M ε ↔ ∀ x y, adj x y → ∀ a, (M x).mass a ≤ exp ε * (M y).mass a := by
  constructor
  · intro h x y near a
    simpa only [Dist.prob_singleton] using h x y near (· = a)
  · intro h x y near S
    rw [← ofReal_le_ofReal_iff (by positivity), ofReal_mul (exp_nonneg ε) (by positivity),
      Dist.ofReal_prob, Dist.ofReal_prob, mul_tsum]
    refine tsum_le_tsum fun a => ?_
    split
    · rw [← ofReal_mul (exp_nonneg ε) (by positivity)]
      exact ofReal_le_ofReal (h x y near a)
    · exact ENNReal.zero_le

theorem isPureDP_iff_hasRenyiBound : IsPureDP adj M ε ↔ HasRenyiBound adj M ε 0 := by
  simp only [isPureDP_iff_mass_le, HasRenyiBound, mul_zero, add_zero]
  exact ⟨fun h x y near _ hα => renyiMoment_le_of_mass_le hα (h x y near),
    fun h x y near => mass_le_of_renyiMoment_le (h x y near)⟩

theorem isZCDP_iff_hasRenyiBound : IsZCDP adj M ρ ↔ HasRenyiBound adj M 0 ρ := by
  simp only [IsZCDP, HasRenyiBound, zero_add, mul_assoc]

theorem IsPureDP.hasRenyiBound (h : IsPureDP adj M ε) : HasRenyiBound adj M ε 0 :=
  isPureDP_iff_hasRenyiBound.1 h

theorem IsZCDP.hasRenyiBound (h : IsZCDP adj M ρ) : HasRenyiBound adj M 0 ρ :=
  isZCDP_iff_hasRenyiBound.1 h

namespace HasRenyiBound

theorem isPureDP (h : HasRenyiBound adj M ε 0) : IsPureDP adj M ε := isPureDP_iff_hasRenyiBound.2 h

theorem isZCDP (h : HasRenyiBound adj M 0 ρ) : IsZCDP adj M ρ := isZCDP_iff_hasRenyiBound.2 h

theorem mono (h : HasRenyiBound adj M ε ρ) (hε : ε ≤ ε') (hρ : ρ ≤ ρ') :
    HasRenyiBound adj M ε' ρ' := fun x y near α hα =>
  le_trans (h x y near α hα) <| eexp_le_eexp.2 <| mul_le_mul_of_nonneg_left
    (add_le_add hε (mul_le_mul_of_nonneg_left hρ (by arith [hα]))) (by arith [hα])

/-- Ignoring the data costs nothing. -/
theorem const (adj : Data → Data → Prop) (P : Dist R A) : HasRenyiBound adj (fun _ => P) 0 0 :=
  fun _ _ _ _ _ => by simp

/-- Costs add, even when the second mechanism is chosen in the light of the first one's output. -/
theorem bind {N : A → Data → Dist R B} (first : HasRenyiBound adj M ε ρ)
    (second : ∀ a, HasRenyiBound adj (N a) ε' ρ') :
    HasRenyiBound adj (fun x => (M x).bind (N · x)) (ε + ε') (ρ + ρ') := fun x y near α hα =>
  le_trans (renyiMoment_bind_le hα (first x y near α hα) fun a => second a x y near α hα)
    (eexp_le_eexp.2 (by arith))

theorem postprocess (h : HasRenyiBound adj M ε ρ) (K : A → Dist R B) :
    HasRenyiBound adj (fun x => (M x).bind K) ε ρ := by
  simpa only [add_zero] using h.bind fun a => const adj (K a)

theorem map (h : HasRenyiBound adj M ε ρ) (k : A → B) :
    HasRenyiBound adj (fun x => (M x).map k) ε ρ :=
  h.postprocess _

end HasRenyiBound

end Epsilean
