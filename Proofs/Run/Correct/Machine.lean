import Proofs.Run.Machine
import Proofs.Samplers.Adaptive

/-!
# The pool of bytes changes no law

`Machine.hasLaw_play`: a process has the law of the same conversation, held with no pool. On a
stream with bytes to spare the two give the same output, and in the limit every stream has them.
-/

namespace Epsilean.Run

open Sampler

variable {R : Type} [RealField R] {A B σ Output : Type}

/-- All the draws, as one sampler. -/
def Draws.sampler : Draws A → Sampler A
  | .done value => pure value
  | .draw first next => first >>= fun drawn => (next drawn).sampler

@[simp] theorem Draws.sampler_bind (first : Draws A) (later : A → Draws B) :
    (first.bind later).sampler = first.sampler >>= fun value => (later value).sampler := by
  induction first <;> simp [bind, sampler, *]

theorem Draws.hasLaw_once {p : Sampler (List Nat)} {P : Dist R (List Nat)} (law : HasLaw p P) :
    HasLaw (once p).sampler (P.map (·.map Int.ofNat)) := by
  simpa only [once, sampler, bind_pure] using law.map _

variable (respond : σ → String → Draws (σ × String))

/-- A conversation, with no pool. -/
def Client.converse : Client Output → σ → Sampler Output
  | .done output, _ => pure output
  | .send line next, state =>
    (respond state line).sampler >>= fun result => (next result.2).converse result.1

private theorem run_draws_byte {count : Nat} {stream : List Byte} (h : count ≤ stream.length) :
    (draws byte count).run stream = some (stream.take count, stream.drop count) := by
  induction count generalizing stream with
  | zero => rfl
  | succ count ih =>
    match stream, h with
    | b :: stream, h =>
      simp only [draws, run_bind, show byte.run (b :: stream) = some (b, stream) from rfl,
        Option.bind_some, ih (Nat.le_of_succ_le_succ h)]
      rfl

variable {respond} (client : String → Client Output)

/-- With bytes to spare, the pool grows until one draw finishes on it. -/
private theorem run_draw {sampler : Sampler (List Int)} {drawn : List Int} {used : List Byte}
    (next : List Int → Draws (σ × String)) (reads : sampler.run used = some (drawn, []))
    (pool stream rest : List Byte) (split : pool ++ stream = used ++ rest)
    (spare : used.length + readAhead ≤ rest.length) :
    ∃ pool' stream', pool' ++ stream' = rest ∧
      (Machine.play ⟨respond, pool, .draw sampler next⟩ client).run stream =
        (Machine.play ⟨respond, pool', next drawn⟩ client).run stream' := by
  have lengths := congrArg List.length split
  simp only [List.length_append] at lengths
  match short : sampler.run pool with
  | some (found, pool') =>
    obtain ⟨read, rfl, same⟩ := sampler.reads_prefix short
    have agree := same (pool' ++ stream)
    rw [← List.append_assoc, split, run_append reads] at agree
    cases agree
    refine ⟨pool', stream, rfl, ?_⟩
    rw [Machine.play, Machine.play, loop_eq, loop_eq]
    simp only [Machine.act, Machine.advance, short]
  | none =>
    have less : pool.length ≤ used.length := by
      obtain ⟨_, rfl, -⟩ | ⟨_, rfl, -⟩ := List.append_eq_append_iff.1 split
      · simp
      · simp [run_append reads] at short
    obtain ⟨pool', stream', joined, same⟩ := run_draw next reads
      (pool ++ stream.take (pool.length + readAhead)) (stream.drop (pool.length + readAhead)) rest
      (by simpa using split) spare
    refine ⟨pool', stream', joined, Eq.trans ?_ same⟩
    conv => lhs; rw [Machine.play, loop_eq]
    simp only [Machine.act, Machine.advance, short, bind_map_left, run_bind, Option.bind_some,
      run_draws_byte (show pool.length + readAhead ≤ stream.length by omega), resume]
    rfl
termination_by stream.length
decreasing_by
  have : 0 < readAhead := by decide
  simp only [List.length_drop, List.length_append] at lengths ⊢
  omega

private theorem length_le {p : Sampler A} {bytes rest : List Byte} {a : A}
    (runs : p.run bytes = some (a, rest)) : rest.length ≤ bytes.length := by
  obtain ⟨_, rfl, -⟩ := p.reads_prefix runs
  simp

/-- With bytes to spare, the process makes all the draws of a response. -/
private theorem run_pending {pending : Draws (σ × String)} {result : σ × String}
    {pool stream rest : List Byte}
    (runs : pending.sampler.run (pool ++ stream) = some (result, rest))
    (spare : (pool ++ stream).length + readAhead ≤ 2 * rest.length) :
    ∃ pool' stream', pool' ++ stream' = rest ∧
      (Machine.play ⟨respond, pool, pending⟩ client).run stream =
        (Machine.play ⟨respond, pool', .done result⟩ client).run stream' := by
  induction pending generalizing pool stream with
  | done value => cases runs; exact ⟨pool, stream, rfl, rfl⟩
  | draw sampler next ih =>
    obtain ⟨⟨drawn, middle⟩, first, second⟩ := Option.bind_eq_some_iff.1 runs
    obtain ⟨used, split, reads⟩ := sampler.reads_prefix first
    have later : rest.length ≤ middle.length := length_le second
    rw [split, List.length_append] at spare
    obtain ⟨pool', stream', rfl, same⟩ := run_draw (respond := respond) client next (used := used)
      (by simpa using reads []) pool stream middle split (by omega)
    exact same ▸ ih drawn second (by omega)

/-- On the same stream, with bytes to spare, the process gives what the conversation gives. -/
theorem Machine.run_play {state : σ} {reply : String} {pool stream rest : List Byte}
    {output : Output}
    (runs : ((client reply).converse respond state).run (pool ++ stream) = some (output, rest))
    (spare : (pool ++ stream).length + readAhead ≤ 2 * rest.length) :
    ∃ unread,
      (play ⟨respond, pool, .done (state, reply)⟩ client).run stream = some (output, unread) := by
  generalize turn : client reply = tree at runs
  induction tree generalizing client pool stream state reply with
  | done published =>
    cases runs
    rw [play, loop_eq]
    simp only [act, advance, turn, pure_bind, resume]
    exact ⟨_, rfl⟩
  | send line next ih =>
    obtain ⟨⟨⟨state', reply'⟩, middle⟩, first, second⟩ := Option.bind_eq_some_iff.1 runs
    have earlier := length_le first
    have later : rest.length ≤ middle.length := length_le second
    obtain ⟨pool', stream', rfl, same⟩ := run_pending (respond := respond) next first (by omega)
    have hands_over : play ⟨respond, pool, .done (state, reply)⟩ client =
        play ⟨respond, pool, respond state line⟩ next := by
      conv => lhs; rw [play, loop_eq]
      simp only [act, advance, turn, pure_bind, resume]
      rfl
    rw [hands_over, same]
    exact ih reply' next (by omega) rfl second

/-- A program that agrees with `p` whenever it has bytes to spare has the law of `p`. -/
theorem hasLaw_of_spare {p q : Sampler Output} {P : Dist R Output} (extra : Nat) (law : HasLaw p P)
    (agree : ∀ bytes a rest, p.run bytes = some (a, rest) → bytes.length + extra ≤ 2 * rest.length →
      ∃ unread, q.run bytes = some (a, unread)) : HasLaw q P := by
  classical
  refine hasLaw_of_le_prob fun a => ?_
  rw [← ofReal_le_ofReal_iff (prob_nonneg _ _), ← mass_eq_ofReal, ← law a]
  refine ENNReal.iSup_le_iff.2 fun n => le_trans ?_ (ENNReal.le_iSup _ (2 * n + extra))
  have padded : massWithin R p a n = ∑' bytes,
      if bytes.length = 2 * n + extra ∧
        ∃ rest, p.run bytes = some (a, rest) ∧ n + extra ≤ rest.length
      then prefixMass R bytes else 0 := by
    rw [massWithin_eq, eq_comm, tsum_split p (by simp +contextual), tsum_eq_single a]
    · refine tsum_congr fun used => ?_
      by_cases reads : p.run used = some (a, [])
      case neg => simp [reads]
      by_cases short : used.length ≤ n
      · rw [if_pos reads, if_pos ⟨reads, short⟩, ← mul_one (prefixMass R used),
          ← tsum_prefixMass (2 * n + extra - used.length), mul_tsum]
        refine tsum_congr fun rest => ?_
        by_cases length : rest.length = 2 * n + extra - used.length
        · rw [if_pos length, if_pos ⟨by simp; omega, rest, run_append reads _, by omega⟩,
            prefixMass_append]
        · rw [if_neg length, if_neg (by simp only [List.length_append]; omega)]; simp
      · rw [if_pos reads, if_neg (short ·.2), tsum_eq_zero]
        exact fun rest => if_neg (by simp [run_append reads]; omega)
    · refine fun b different => tsum_eq_zero.2 fun used => ite_eq_right_iff.2 fun reads => ?_
      simp [run_append reads, different]
  rw [padded]
  refine tsum_le_tsum fun bytes => ?_
  split
  next long =>
    obtain ⟨length, rest, runs, spare⟩ := long
    rw [if_pos ⟨length, agree bytes a rest runs (by omega)⟩]
    exact le_refl _
  next => exact ENNReal.zero_le

/-- A process that starts with an empty pool and a greeting has the law of the conversation. -/
theorem Machine.hasLaw_play {state : σ} {greeting : String} {P : Dist R Output}
    (law : HasLaw ((client greeting).converse respond state) P) :
    HasLaw (play ⟨respond, [], .done (state, greeting)⟩ client) P :=
  hasLaw_of_spare readAhead law fun _ _ _ runs spare => run_play client (pool := []) runs spare

end Epsilean.Run
