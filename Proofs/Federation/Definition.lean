import Proofs.Curator.Definition

/-!
# A federation that does not trust its server

The model of `python/epsilean/vault/federation/`. Each honest site prices a request as a curator
would, pays from its own budget or stays silent, adds a share of the noise, and masks its vector.
The server is any strategy: it chooses each query and the sites that receive it, and sees every word
that they send. `Proofs/Federation/Privacy.lean` shows that this protects the data from the server.

The model assumes three things, which the running protocol gets from cryptography and its charter.

* The pads are uniform, independent, and known only to the two sites that share them.
* The sites that collude with the server are fixed in advance. They count as part of the server,
  which knows their rows, their noise and their pads, so only the honest sites appear here.
* A round is atomic: all the sites that answer in it answer the same query, once.

## References

* Bonawitz et al., *Practical Secure Aggregation for Privacy-Preserving Machine Learning* (2017).
* Kairouz, Liu and Steinke, *The Distributed Discrete Gaussian Mechanism for Federated Learning with
  Secure Aggregation* (2021), who do not multiply the statistic by `h`, and pay an error term.
-/

namespace Epsilean

open Model Lean.Grind

variable {R : Type} [RealField R] {Data A B W Output : Type} [CommRing W]

/-- One independent draw for each element of a list. -/
noncomputable def Dist.each (K : A → Dist R B) : List A → Dist R (List B)
  | [] => .pure []
  | a :: rest => (K a).bind fun b => (Dist.each K rest).map (b :: ·)

/-- All values are equally likely. -/
def Dist.IsUniform (P : Dist R A) : Prop := ∀ a b, P.mass a = P.mass b

/-! ## Shares of the noise -/

/-- The sum of two vectors of size `d`. -/
def addVectors (d : Nat) (u v : List Int) : List Int := tabulate d fun i => entry u i + entry v i

/-- A vector of size `d`, times `h`. -/
def scaleVector (d h : Nat) (v : List Int) : List Int := tabulate d fun i => h * entry v i

/-- The sum of `n` independent vectors of noise, each of size `d`. -/
noncomputable def noiseSum (noise : Dist R Int) (d : Nat) : Nat → Dist R (List Int)
  | 0 => .pure []
  | n + 1 =>
    (addNoise noise (List.replicate d 0)).bind fun z => (noiseSum noise d n).map (addVectors d z)

/-- Publishes `h * f x`, plus `n` independent vectors of discrete Gaussians of variance `h σ²`. -/
noncomputable def sharedGaussian (f : Data → List Int) (d h n : Nat) (sigmaSq : R) (x : Data) :
    Dist R (List Int) :=
  (noiseSum (discreteGaussian (h * sigmaSq)) d n).map (addVectors d (scaleVector d h (f x)))

/-! ## Masks

Words lie in any commutative ring `W`, such as `UInt64`, so nothing is assumed about overflow.
-/

/-- The first site of a pair adds the pad `r` to its word, and the second subtracts it. -/
def applyPad (pair : Nat × Nat) (r : W) (words : Nat → W) (site : Nat) : W :=
  words site + (if site = pair.1 then r else 0) - (if site = pair.2 then r else 0)

/-- Each site's net mask, when each of some pairs has an independent pad. -/
noncomputable def masks (pad : Dist R W) : List (Nat × Nat) → Dist R (Nat → W)
  | [] => .pure fun _ => 0
  | pair :: rest => pad.bind fun r => (masks pad rest).map (applyPad pair r)

/-- Every pair of `n` sites, once. -/
def sitePairs (n : Nat) : List (Nat × Nat) :=
  (List.range n).flatMap fun second => (List.range second).map (·, second)

/-- The words that `senders` send for one entry, when site `s` of `n` holds `values s`. -/
noncomputable def maskedEntry (pad : Dist R W) (n : Nat) (senders : List Nat) (values : Nat → Int) :
    Dist R (List W) :=
  (masks pad (sitePairs n)).map fun mask => senders.map fun s => (values s : W) + mask s

/-- For each of `d` entries, the words that `senders` send when `n` sites hold `vectors`. -/
noncomputable def maskedVectors (pad : Dist R W) (n d : Nat) (senders : List Nat)
    (vectors : List (List Int)) : Dist R (List (List W)) :=
  Dist.each (fun i => maskedEntry pad n senders fun s => entry (vectors.getD s []) i) (List.range d)

/-! ## The protocol -/

namespace Model

/-- Whether rows are assigned by their position in the pooled data, which no site knows. -/
def Statistic.usesPosition : Statistic → Bool
  | .plain base | .perClient base _ => base.usesPosition

/-- A federation's honest sites, and the terms that they have accepted. -/
structure Federation where
  /-- What is protected. -/
  relation : Relation
  /-- How many sites are assumed to be honest: the roster's size, less those that may collude. -/
  assumed : Nat
  /-- How many sites are honest. The sites do not know this number. -/
  honest : Nat

/-- What a server can send. -/
structure Request where
  /-- The statistic that is wanted. -/
  statistic : Statistic
  /-- The variance that a trusted curator would add, which sets the price. -/
  sigmaSq : Rat
  /-- Which sites are sent the request. -/
  reaches : Nat → Bool

/-- Any strategy of a server. After each request it learns who answered, and all their words. -/
abbrev Coordinator (R : Type) [RealField R] (W Output : Type) :=
  Analyst R Request (fun _ => List Nat × List (List W)) Output

namespace Federation

variable (federation : Federation) (pad : Dist R W)

/-- The honest sites are the same, and their pooled data are neighbors. A site holds any number of
clients, perhaps none: a site whose only client is removed still sends its noise. -/
def Adj (x y : List Dataset) : Prop :=
  x.length = federation.honest ∧ y.length = federation.honest ∧
    federation.relation.Adj x.flatten y.flatten

/-- What each site charges, which is the curator's price, or `none` if it never answers. -/
def price (request : Request) : Option Budget :=
  if request.statistic.usesPosition then none
  else (Query.gaussian request.statistic request.sigmaSq).cost federation.relation ⟨0, 0⟩

/-- The words of `senders`. With `h = federation.assumed`, a site multiplies its own statistic by
`h`, adds discrete Gaussian noise of variance `h σ²`, and masks. -/
noncomputable def messages (request : Request) (senders : List Nat) (sites : List Dataset) :
    Dist R (List (List W)) :=
  let h := federation.assumed
  let size := request.statistic.size
  (Dist.each (addNoise (discreteGaussian ((h : R) * ofRat request.sigmaSq)))
    (sites.map fun own => scaleVector size h (request.statistic.value own))).bind
      (maskedVectors pad federation.honest size senders)

/-- The sites that receive a request and can pay `ρ` for it. -/
def payers (request : Request) (ρ : Rat) (left : Nat → Rat) : List Nat :=
  (List.range federation.honest).filter fun site => request.reaches site && ρ ≤ left site

/-- What a server publishes, when site `s` has `left s` to spend. -/
noncomputable def run : Coordinator R W Output → (Nat → Rat) → List Dataset → Dist R Output
  | .done output, _, _ => .pure output
  | .flip coins next, left, sites => coins.bind fun n => run (next n) left sites
  | .ask request next, left, sites =>
    match federation.price request with
    | none => run (next none) left sites
    | some cost =>
      let senders := federation.payers request cost.rho left
      (federation.messages pad request senders sites).bind fun words =>
        run (next (some (senders, words)))
          (fun site => if site ∈ senders then left site - cost.rho else left site) sites

end Federation

end Model

end Epsilean
