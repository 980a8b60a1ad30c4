import Proofs.Samplers.NetPrograms
import Proofs.Samplers.Selection

/-!
# The law of selection by listing

However the candidates are grouped, `selectByListing` is the exponential mechanism, provided that no
candidate scores less than its group's floor (`hasLaw_selectByListing`).
-/

namespace Epsilean.Sampler

variable {R : Type} [RealField R] {A : Type} [Inhabited A] {count : Nat}

theorem prob_pick [DecidableEq A] {l : List A} (pos : 0 < l.length) (a : A) :
    prob R (pick l) a = l.count a * (1 / (l.length : R)) := by
  have entries : (List.range l.length).map (l[·]!) = l := by
    apply List.ext_getElem <;> simp +contextual
  have occurrences (c : R) (l : List A) : ∑ b ∈ l, (if b = a then c else 0) = l.count a * c := by
    induction l with
    | nil => simp [natCast_zero]
    | cons b l ih => by_cases h : b = a <;> simp [ih, h] <;> arith
  rw [pick, prob_map_list (List.range l.length) List.nodup_range
      fun _ out _ => by rw [prob_uniform pos, if_neg (mt List.mem_range.2 out)],
    listSum_congr fun _ mem => by rw [prob_uniform pos, if_pos (List.mem_range.1 mem)],
    ← listSum_map (f := fun b => if b = a then 1 / (l.length : R) else 0) (l[·]!), entries,
    occurrences]

theorem hasLaw_selectMember {rate : Rat} {candidates : List A} {bin : A → Nat} (score : Nat → Int)
    (hrate : 0 ≤ rate) (nonempty : candidates ≠ []) (binned : ∀ a ∈ candidates, bin a < count) :
    HasLaw (selectMember rate candidates count bin score)
      (exponentialMechanism candidates nonempty (ofRat rate : R)
        (fun (score : Nat → Int) a => (score (bin a) : R)) score) := by
  classical
  let members (i : Nat) := candidates.filter (bin · = i)
  have occupied {a} (mem : a ∈ candidates) : 0 < (members (bin a)).length :=
    List.length_pos_of_mem (a := a) (by simp [members, mem])
  obtain ⟨witness, mem⟩ := List.exists_mem_of_ne_nil _ nonempty
  obtain ⟨finishes, c, hc, law⟩ := follows_select (R := R)
    (multiplicity := fun i => (members i).length) score hrate (binned _ mem) (occupied mem)
  have empty {i} (h : ¬ 0 < (members i).length) :
      prob R (select rate count score fun i => (members i).length) i = 0 := by
    simp [law, Nat.eq_zero_of_not_pos h, natCast_zero]
  have weights : Follows (select rate count score (fun i => (members i).length) >>=
      fun i => pick (members i))
      fun a => (candidates.count a : R) * exp (-(ofRat rate * (score (bin a) : R))) := by
    refine ⟨finishes.bind fun i drawn =>
      (follows_uniform (Classical.not_not.1 (mt empty drawn))).finishes.map _, c, hc, fun a => ?_⟩
    have elsewhere {i} (h : a ∉ members i) :
        prob R (select rate count score fun i => (members i).length) i *
          prob R (pick (members i)) a = 0 := by
      by_cases pos : 0 < (members i).length
      · simp [prob_pick pos, List.count_eq_zero.2 h, natCast_zero]
      · rw [empty pos, zero_mul]
    rw [prob_bind_single (bin a) fun i ne => elsewhere (by simp [members, ne.symm])]
    by_cases mem : a ∈ candidates
    · rw [law, if_pos (binned a mem), prob_pick (occupied mem),
        show (members (bin a)).count a = candidates.count a from List.count_filter (by simp)]
      have nonzero := ne_of_gt (natCast_pos (R := R) (occupied mem))
      generalize (members (bin a)).length = size at nonzero
      arith [nonzero]
    · simp [elsewhere (i := bin a) (by simp [members, mem]), List.count_eq_zero.2 mem, natCast_zero]
  have total_pos := listSum_pos (fun a _ => exp_pos (-(ofRat rate * (score (bin a) : R)))) nonempty
  refine Follows.hasLaw <| weights.rescale total_pos fun a => ?_
  rw [mass_exponentialMechanism]
  arith [ne_of_gt total_pos]

theorem HasLaw.follows {B : Type} {p : Sampler B} {P : Dist R B} (h : HasLaw p P) :
    Follows p P.mass :=
  ⟨h.finishes, 1, zero_lt_one, fun a => by rw [prob_eq_of_mass (h a) (P.mass_nonneg a), one_mul]⟩

theorem hasLaw_selectByListing {rate : Rat} {candidates : List A} {score group : A → Nat}
    {floor : Nat → Nat} (hrate : 0 ≤ rate) (nonempty : candidates ≠ [])
    (grouped : ∀ a ∈ candidates, group a < count ∧ floor (group a) ≤ score a) :
    HasLaw (selectByListing rate candidates score count group floor)
      (exponentialMechanism candidates nonempty (ofRat rate : R)
        (fun (score : A → Nat) a => (score a : R)) score) := by
  classical
  have total_pos (f : A → R) := listSum_pos (fun a _ => exp_pos (-(ofRat rate * f a))) nonempty
  have proposal : Follows (selectMember rate candidates count group fun i => floor i)
      fun a => (candidates.count a : R) * exp (-(ofRat rate * (floor (group a) : R))) := by
    refine (hasLaw_selectMember _ hrate nonempty fun a mem => (grouped a mem).1).follows.rescale
      (inv_pos (total_pos fun a => floor (group a))) fun a => ?_
    simp only [mass_exponentialMechanism, intCast_natCast, div_eq_mul_inv, mul_comm]
  obtain ⟨witness, mem⟩ := List.exists_mem_of_ne_nil _ nonempty
  have kept := proposal.rejection (fun a => flips_bernoulliExpRat
    (Rat.mul_nonneg hrate (Rat.natCast_nonneg (a := score a - floor (group a))))) witness
    (mul_pos (mul_pos (natCast_pos (List.count_pos_iff.2 mem)) (exp_pos _)) (exp_pos _))
  refine Follows.hasLaw <| kept.rescale (total_pos fun a => score a) fun a => ?_
  rw [mass_exponentialMechanism, mul_assoc, ofRat_mul, ofRat_natCast]
  by_cases listed : a ∈ candidates
  · have parts := congrArg (Nat.cast : Nat → R) (Nat.sub_add_cancel (grouped a listed).2)
    generalize score a - floor (group a) = excess at parts
    rw [exp_mul_exp (z := -(ofRat rate * (score a : R))) (by arith [parts])]
    arith [ne_of_gt (total_pos fun a => score a)]
  · simp [List.count_eq_zero.2 listed, natCast_zero, div_eq_mul_inv]

end Epsilean.Sampler
