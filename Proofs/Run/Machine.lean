import Proofs.Samplers.Sampler

/-!
# From samplers to a process

A `Sampler` reads a finite list of bytes, and a process must fetch them as it goes. A `Machine`
keeps a pool. When the pool is too short for a draw, it fetches more, *keeps what it had*, and runs
that draw again. Starting afresh would favor the values that need few bytes.

`Machine.act` is a pure function that says what the process does next. `Correct/Machine.lean` shows
that fetching ahead and running again change no law.
-/

namespace Epsilean.Run

open Sampler

variable {A B σ Output : Type}

/-- A computation that makes random draws one after another, so that each can be run alone. -/
inductive Draws (A : Type) where
  /-- Nothing is left to draw. -/
  | done (value : A)
  /-- Draw some integers, and go on with them. -/
  | draw (sampler : Sampler (List Int)) (next : List Int → Draws A)

/-- One computation, and then another. -/
def Draws.bind : Draws A → (A → Draws B) → Draws B
  | .done value, later => later value
  | .draw sampler next, later => .draw sampler fun drawn => (next drawn).bind later

/-- A single draw of natural numbers. -/
def Draws.once (sampler : Sampler (List Nat)) : Draws (List Int) :=
  .draw ((·.map Int.ofNat) <$> sampler) .done

/-- All that the process ever does. -/
inductive Action (σ : Type) where
  /-- Fetch `count` random bytes. -/
  | random (count : Nat) (next : List Byte → σ)
  /-- Write a line, and read one. -/
  | exchange (reply : String) (next : String → σ)

/-- The state of the process. -/
structure Machine (σ : Type) where
  /-- What to do with a line: it gives the next state, and the line to write. -/
  respond : σ → String → Draws (σ × String)
  /-- Random bytes that no finished draw has read. -/
  pool : List Byte
  /-- What is left of the response to the last line. -/
  pending : Draws (σ × String)

/-- The least number of bytes that are fetched at once. -/
def readAhead : Nat := 1 <<< 17

/-- Make the draws for which the pool suffices, and say what to do then. -/
def Machine.advance (respond : σ → String → Draws (σ × String)) (pool : List Byte) :
    Draws (σ × String) → Action (Machine σ)
  | .done (state, reply) => .exchange reply fun line => ⟨respond, pool, respond state line⟩
  | .draw sampler next =>
    match sampler.run pool with
    | some (drawn, pool) => advance respond pool (next drawn)
    | none =>
      .random (pool.length + readAhead) fun more => ⟨respond, pool ++ more, .draw sampler next⟩

/-- What the process does next. -/
def Machine.act (machine : Machine σ) : Action (Machine σ) :=
  advance machine.respond machine.pool machine.pending

/-- Whatever is at the other end of the pipe. It may send any text at all. -/
inductive Client (Output : Type) where
  /-- Stop, and publish `output`. -/
  | done (output : Output)
  /-- Send a line, and go on with the reply. -/
  | send (line : String) (next : String → Client Output)

/-- The process and a client together, as one program over random bytes. The process writes first.
This is the loop of `Main.lean`, with the client in place of the pipe. -/
def Machine.play (machine : Machine σ) (client : String → Client Output) : Sampler Output :=
  loop (state := (machine, client)) fun (machine, client) =>
    match machine.act with
    | .random count next => (fun more => .again (next more, client)) <$> draws byte count
    | .exchange reply next =>
      match client reply with
      | .done output => pure (.done output)
      | .send line client => pure (.again (next line, client))

end Epsilean.Run
