import Proofs.Probability.Dist
import Proofs.Samplers.Sampler

/-!
# The law of a sampler

Run a sampler on `n` independent uniform bytes, and take the chance that it returns `a`. The limit
as `n` grows is `mass`. `HasLaw p P` says that these limits are the masses of the distribution `P`.
As those add up to one, it also says that `p` finishes with probability one.

## Main results

* `mass_pure`, `mass_byte`, `mass_bind`: masses compose as they should.
* `tsum_mass_le_one`: the masses of any sampler add up to at most one.
-/

namespace Epsilean.Sampler

open Classical

noncomputable section

variable (R : Type) [RealField R] {α β : Type}

/-- The probability that the random stream starts with these bytes. -/
def prefixMass (bytes : List Byte) : ENNReal R := ofReal (1 / 256) ^ bytes.length

/-- The probability that `p`, run on `n` independent uniform bytes, returns `a`. -/
def massWithin (p : Sampler α) (a : α) (n : Nat) : ENNReal R :=
  ∑' bytes,
    if bytes.length = n ∧ ∃ rest, p.run bytes = some (a, rest) then prefixMass R bytes else 0

/-- The probability that `p` returns `a`, given as many bytes as it asks for. -/
def mass (p : Sampler α) (a : α) : ENNReal R := ENNReal.iSup (massWithin R p a)

variable {R}

/-- On uniformly random bytes, the output of `p` has the distribution `P`. -/
def HasLaw (p : Sampler α) (P : Dist R α) : Prop := ∀ a, mass R p a = ofReal (P.mass a)

/-! ## Strings of bytes -/

theorem prefixMass_nil : prefixMass R [] = 1 := pow_zero _

theorem prefixMass_cons (b : Byte) (bytes : List Byte) :
    prefixMass R (b :: bytes) = prefixMass R bytes * ofReal (1 / 256) := pow_succ _ _

theorem prefixMass_append (first second : List Byte) :
    prefixMass R (first ++ second) = prefixMass R first * prefixMass R second := by
  simp only [prefixMass, List.length_append, Lean.Grind.Semiring.pow_add]

theorem tsum_byte : ∑' _ : Byte, ofReal (1 / 256 : R) = 1 := by
  rw [tsum_eq_listSum (List.nodup_finRange 256) fun b _ => List.mem_finRange b,
    ← ofReal_listSum fun _ _ => by arith, listSum_const, List.length_finRange, ← ofReal_one]
  congr 1
  arith

/-- The strings of one length have total probability one. -/
theorem tsum_prefixMass (n : Nat) :
    ∑' bytes, (if bytes.length = n then prefixMass R bytes else 0) = 1 := by
  induction n with
  | zero => rw [tsum_eq_single [] (by simp +contextual)]; simp [prefixMass_nil]
  | succ n ih =>
    rw [tsum_reindex (fun pair : Byte × List Byte => pair.1 :: pair.2) (by grind) _
      (fun | [], h => by simp at h | b :: bytes, _ => ⟨(b, bytes), rfl⟩), tsum_prod, ← tsum_byte]
    refine tsum_congr fun b => ?_
    rw [← one_mul (ofReal _), ← ih, tsum_mul]
    exact tsum_congr fun bytes => by by_cases h : bytes.length = n <;> simp [h, prefixMass_cons]

theorem run_append {p : Sampler α} {used : List Byte} {a : α} (h : p.run used = some (a, []))
    (rest : List Byte) : p.run (used ++ rest) = some (a, rest) := by
  obtain ⟨_, rfl, reads⟩ := p.reads_prefix h
  simpa using reads rest

/-- A string on which `p` finishes splits in one way into what `p` reads and what it leaves. -/
theorem tsum_split (p : Sampler α) {f : List Byte → ENNReal R}
    (finishes : ∀ bytes, p.run bytes = none → f bytes = 0) :
    tsum f = ∑' a, ∑' used, if p.run used = some (a, []) then ∑' rest, f (used ++ rest) else 0 := by
  let term (t : α × List Byte × List Byte) : ENNReal R :=
    if p.run t.2.1 = some (t.1, []) then f (t.2.1 ++ t.2.2) else 0
  have fiber (bytes) : f bytes = ∑' t, if t.2.1 ++ t.2.2 = bytes then term t else 0 := by
    match h : p.run bytes with
    | none =>
      rw [finishes bytes h, eq_comm, tsum_eq_zero]
      grind
    | some (a, rest) =>
      obtain ⟨used, rfl, reads⟩ := p.reads_prefix h
      have exact : p.run used = some (a, []) := by simpa using reads []
      rw [tsum_eq_single (a, used, rest)]
      · simp [term, exact]
      · intro ⟨a', used', rest'⟩ different
        refine ite_eq_right_iff.2 fun same => if_neg fun other => different ?_
        have agree := run_append other rest'
        rw [show used' ++ rest' = _ from same, h] at agree
        cases agree
        rw [show used' = used from List.append_cancel_right same]
  calc tsum f
      = tsum term := by
        rw [← tsum_fiber (fun t => t.2.1 ++ t.2.2) term]
        exact tsum_congr fun bytes => (fiber bytes).trans (tsum_congr fun _ => by congr)
    _ = _ := by
        simp only [tsum_prod, term]
        exact tsum_congr fun a => tsum_congr fun used => by split <;> simp [*]

/-! ## Masses as sums over the strings that are read -/

theorem massWithin_eq (p : Sampler α) (a : α) (n : Nat) :
    massWithin R p a n =
      ∑' used, if p.run used = some (a, []) ∧ used.length ≤ n then prefixMass R used else 0 := by
  rw [massWithin, tsum_split p (by simp +contextual), tsum_eq_single a]
  · refine tsum_congr fun used => ?_
    by_cases reads : p.run used = some (a, [])
    case neg => simp [reads]
    by_cases short : used.length ≤ n
    · rw [if_pos reads, if_pos ⟨reads, short⟩, ← mul_one (prefixMass R used),
        ← tsum_prefixMass (n - used.length), mul_tsum]
      refine tsum_congr fun rest => ?_
      have lengths : used.length + rest.length = n ↔ rest.length = n - used.length := by omega
      simp only [List.length_append, lengths, run_append reads, prefixMass_append]
      split <;> simp_all
    · rw [if_pos reads, if_neg (short ·.2), tsum_eq_zero]
      exact fun rest => if_neg (by grind)
  · refine fun b different => tsum_eq_zero.2 fun used => ite_eq_right_iff.2 fun reads => ?_
    simp [run_append reads, different]

theorem massWithin_mono (p : Sampler α) (a : α) {m n : Nat} (h : m ≤ n) :
    massWithin R p a m ≤ massWithin R p a n := by
  rw [massWithin_eq, massWithin_eq]
  refine tsum_le_tsum fun used => ?_
  split
  · rw [if_pos (by grind)]; exact le_refl _
  · exact ENNReal.zero_le

theorem mass_eq (p : Sampler α) (a : α) :
    mass R p a = ∑' used, if p.run used = some (a, []) then prefixMass R used else 0 := by
  refine le_antisymm (ENNReal.iSup_le_iff.2 fun n => ?_) (tsum_le fun strings nodup => ?_)
  · rw [massWithin_eq]
    refine tsum_le_tsum fun used => ?_
    split <;> simp [*]
  · refine le_trans ?_ (ENNReal.le_iSup _ strings.flatten.length)
    rw [massWithin_eq]
    refine le_trans (le_of_eq (listSum_congr fun used mem => ?_)) (listSum_le_tsum _ nodup)
    simp only [(List.sublist_flatten_of_mem mem).length_le, and_true]

theorem tsum_massWithin_le_one (p : Sampler α) (n : Nat) : ∑' a, massWithin R p a n ≤ 1 := by
  simp only [massWithin]
  rw [tsum_comm, ← tsum_prefixMass n]
  refine tsum_le_tsum fun bytes => ?_
  match h : p.run bytes with
  | none => simp
  | some (a, rest) =>
    rw [tsum_eq_single a fun b different => by simp [different.symm]]
    simp

theorem tsum_mass_le_one (p : Sampler α) : ∑' a, mass R p a ≤ 1 := by
  -- Bring the limits of finitely many outputs outside their sum, one at a time.
  have limit (outputs : List α) (c : ENNReal R) (start : Nat)
      (h : ∀ n, start ≤ n → c + ∑ a ∈ outputs, massWithin R p a n ≤ 1) :
      c + ∑ a ∈ outputs, mass R p a ≤ 1 := by
    induction outputs generalizing c start with
    | nil => exact h start (Nat.le_refl _)
    | cons a outputs ih =>
      rw [listSum_cons, add_comm (mass R p a), ← add_assoc]
      refine ENNReal.add_iSup_le fun m => ?_
      rw [add_assoc, add_comm _ (massWithin R p a m), ← add_assoc]
      refine ih _ (max start m) fun n large => le_trans ?_ (h n (by omega))
      rw [add_assoc]
      exact ENNReal.add_le_add (le_refl _)
        (ENNReal.add_le_add (massWithin_mono p a (by omega)) (le_refl _))
  refine tsum_le fun outputs nodup => ?_
  rw [← zero_add (listSum _ outputs)]
  refine limit outputs 0 0 fun n _ => ?_
  rw [zero_add]
  exact le_trans (listSum_le_tsum _ nodup) (tsum_massWithin_le_one p n)

/-! ## Masses compose -/

theorem mass_pure (a b : α) : mass R (pure a) b = if a = b then 1 else 0 := by
  rw [mass_eq, tsum_eq_single [] (by simp +contextual)]
  simp [prefixMass_nil]

theorem mass_byte (b : Byte) : mass R byte b = ofReal (1 / 256) := by
  rw [mass_eq, tsum_eq_single [b] fun used _ => by cases used <;> simp_all [byte]]
  simp [byte, prefixMass_cons, prefixMass_nil]

theorem mass_bind (p : Sampler α) (next : α → Sampler β) (b : β) :
    mass R (p >>= next) b = ∑' a, mass R p a * mass R (next a) b := by
  rw [mass_eq, tsum_split p (by simp +contextual)]
  refine tsum_congr fun a => ?_
  rw [mass_eq, tsum_mul]
  refine tsum_congr fun used => ?_
  split
  case isFalse => simp
  case isTrue reads =>
    rw [mass_eq, mul_tsum]
    refine tsum_congr fun rest => ?_
    simp only [run_bind, run_append reads, Option.bind_some, prefixMass_append]
    split <;> simp

theorem HasLaw.pure (a : α) : HasLaw (pure a) (Dist.pure a : Dist R α) := fun b => by
  by_cases h : a = b <;> simp [mass_pure, Dist.mass_pure, h, eq_comm (a := b)]

theorem HasLaw.bind {p : Sampler α} {next : α → Sampler β} {P : Dist R α} {K : α → Dist R β}
    (hp : HasLaw p P) (hnext : ∀ a, HasLaw (next a) (K a)) : HasLaw (p >>= next) (P.bind K) := by
  intro b
  rw [mass_bind, Dist.ofReal_mass_bind]
  exact tsum_congr fun a => by rw [hp a, hnext a b]

theorem HasLaw.map {p : Sampler α} {P : Dist R α} (hp : HasLaw p P) (f : α → β) :
    HasLaw (f <$> p) (P.map f) :=
  hp.bind fun a => .pure (f a)

/-- A sampler that has a law finishes with probability one. -/
theorem HasLaw.tsum_mass {p : Sampler α} {P : Dist R α} (h : HasLaw p P) : ∑' a, mass R p a = 1 :=
  (tsum_congr h).trans P.tsum_mass

/-- A loop that never stops has no law. -/
theorem not_hasLaw_forever (P : Dist R α) :
    ¬ HasLaw (loop (fun _ => pure (.again ())) ()) P := fun h => by
  have never (bytes result) :
      (loop (α := α) (fun _ => pure (.again ())) ()).run bytes ≠ some result :=
    runLoop.partial_correctness _ (fun _ _ _ => False) (fun _ ih _ _ _ => ih _ _ _) () bytes result
  have total := h.tsum_mass
  simp only [mass_eq, never, if_false, tsum_zero] at total
  rw [← ofReal_one, eq_comm, ofReal_eq_zero zero_le_one] at total
  arith [total]

end

end Epsilean.Sampler
