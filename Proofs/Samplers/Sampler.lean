/-!
# Programs over a stream of random bytes

A `Sampler α` is a function that reads some bytes from the front of a list, and returns a value
with the bytes that it left. It returns nothing if the list is too short, and a loop that goes
round forever has no result. Samplers are built from `pure`, `bind`, `byte` and `loop`.

The function `Sampler.run` is both what the tests execute and what the laws are about.
-/

namespace Epsilean

/-- One of 0, …, 255. -/
abbrev Byte := Fin 256

/-- A program that turns random bytes into a value. -/
structure Sampler (α : Type) where
  /-- The value and the unread bytes, or nothing if the program does not finish on these bytes. -/
  run : List Byte → Option (α × List Byte)
  /-- The program reads a prefix of its bytes, and does not look at the rest. -/
  reads_prefix : ∀ {bytes a rest}, run bytes = some (a, rest) →
    ∃ used, bytes = used ++ rest ∧ ∀ rest', run (used ++ rest') = some (a, rest')

namespace Sampler

variable {α β σ : Type}

@[ext] theorem ext {p q : Sampler α} (h : ∀ bytes, p.run bytes = q.run bytes) : p = q := by
  cases p; cases q; congr; exact funext h

instance : Monad Sampler where
  pure a :=
    { run := fun bytes => some (a, bytes)
      reads_prefix := fun h => ⟨[], by simp_all⟩ }
  bind p next :=
    { run := fun bytes => (p.run bytes).bind fun (a, rest) => (next a).run rest
      reads_prefix := by
        intro bytes b rest h
        obtain ⟨⟨a, middle⟩, hp, hnext⟩ := Option.bind_eq_some_iff.1 h
        obtain ⟨first, rfl, hfirst⟩ := p.reads_prefix hp
        obtain ⟨second, rfl, hsecond⟩ := (next a).reads_prefix hnext
        exact ⟨first ++ second, by simp [hfirst, hsecond]⟩ }

@[simp] theorem run_pure (a : α) (bytes : List Byte) :
    (pure a : Sampler α).run bytes = some (a, bytes) := rfl

@[simp] theorem run_bind (p : Sampler α) (next : α → Sampler β) (bytes : List Byte) :
    (p >>= next).run bytes = (p.run bytes).bind fun result => (next result.1).run result.2 := rfl

instance : LawfulMonad Sampler := .mk' Sampler
  (id_map := fun p => ext fun bytes => by
    show (p >>= pure).run bytes = _
    rw [run_bind]
    cases p.run bytes <;> rfl)
  (pure_bind := fun _ _ => rfl)
  (bind_assoc := fun _ _ _ => ext fun _ => by simp [Option.bind_assoc])

/-- Read one byte. -/
def byte : Sampler Byte where
  run
    | [] => none
    | b :: rest => some (b, rest)
  reads_prefix {bytes a rest} h := ⟨[a], by cases bytes <;> simp_all⟩

/-- What one round of a loop decides. -/
inductive Step (σ α : Type) where
  /-- Go round again, from this state. -/
  | again (state : σ)
  /-- Stop, with this value. -/
  | done (value : α)

/-- The `run` of `loop`. It is the least solution of its equation, so a loop that goes round
forever has no result. -/
def runLoop (body : σ → Sampler (Step σ α)) (state : σ) (bytes : List Byte) :
    Option (α × List Byte) :=
  match (body state).run bytes with
  | none => none
  | some (.done a, rest) => some (a, rest)
  | some (.again state, rest) => runLoop body state rest
partial_fixpoint

/-- Repeat `body` until it is done. -/
def loop (body : σ → Sampler (Step σ α)) (state : σ) : Sampler α where
  run := runLoop body state
  reads_prefix {bytes a rest} := by
    refine runLoop.partial_correctness body
      (fun state bytes result => ∃ used, bytes = used ++ result.2 ∧
        ∀ rest', runLoop body state (used ++ rest') = some (result.1, rest'))
      ?_ state bytes (a, rest)
    intro recurse ih state bytes result h
    split at h
    next => contradiction
    next hbody =>
      obtain ⟨used, rfl, hused⟩ := (body state).reads_prefix hbody
      cases h
      exact ⟨used, rfl, fun _ => by rw [runLoop, hused]⟩
    next hbody =>
      obtain ⟨first, rfl, hfirst⟩ := (body state).reads_prefix hbody
      obtain ⟨second, rfl, hsecond⟩ := ih _ _ _ h
      exact ⟨first ++ second, by simp, fun _ => by
        rw [runLoop, List.append_assoc, hfirst]; exact hsecond _⟩

/-- What is left of a loop after one round. -/
def resume (body : σ → Sampler (Step σ α)) : Step σ α → Sampler α
  | .again state => loop body state
  | .done a => pure a

theorem loop_eq (body : σ → Sampler (Step σ α)) (state : σ) :
    loop body state = body state >>= resume body := by
  refine ext fun bytes => ?_
  show runLoop body state bytes = _
  rw [runLoop, run_bind]
  split <;> simp [*, resume, loop]

/-- Draw from `proposal` until `accept` says yes to the draw. -/
def rejection (proposal : Sampler α) (accept : α → Sampler Bool) : Sampler α :=
  loop (state := ()) fun _ => do
    let a ← proposal
    return if ← accept a then .done a else .again ()

theorem rejection_eq (proposal : Sampler α) (accept : α → Sampler Bool) :
    rejection proposal accept = (do
      let a ← proposal
      if ← accept a then pure a else rejection proposal accept) := by
  conv => lhs; rw [rejection, loop_eq]
  simp only [bind_assoc, pure_bind]
  exact bind_congr fun _ => bind_congr fun kept => by cases kept <;> rfl

/-- Run `p` again and again, `count` times in all. -/
def draws (p : Sampler α) : (count : Nat) → Sampler (List α)
  | 0 => pure []
  | count + 1 => do
    let a ← p
    return a :: (← draws p count)

end Sampler
end Epsilean
