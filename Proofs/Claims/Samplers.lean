import Proofs.Mechanisms.Net.Sampling
import Proofs.Samplers.Gaussian
import Proofs.Samplers.Selection

namespace Epsilean.Claims

/-! ## Samplers

The programs are in `Proofs/Samplers/Programs.lean` and `NetPrograms.lean`. `Sampler.mass R p a` is
the limit, as `n` grows, of the chance that `p.run` returns `a` on `n` independent uniform bytes.
`p.HasLaw P` says that these are the masses of `P`, so that `p` also finishes with probability one.
-/

/-- `uniform bound` returns each number below `bound` with probability `1 / bound`. -/
theorem uniform_law {R : Type} [RealField R] (bound : Nat) (pos : 0 < bound) (x : Nat) :
    Sampler.mass R (Sampler.uniform bound) x = ofReal (if x < bound then 1 / (bound : R) else 0) :=
  Sampler.mass_uniform pos x

/-- `bernoulli num den` is true with probability `num / den`, and false otherwise. -/
theorem bernoulli_law {R : Type} [RealField R] (num den : Nat) (pos : 0 < den) (le : num ≤ den)
    (b : Bool) :
    Sampler.mass R (Sampler.bernoulli num den) b =
      ofReal (if b then (num : R) / den else 1 - (num : R) / den) :=
  (Sampler.flips_bernoulli pos le).mass_eq b

/-- `bernoulliExp num den` is true with probability `exp (-num / den)`, and false otherwise. -/
theorem bernoulliExp_law {R : Type} [RealField R] (num den : Nat) (pos : 0 < den) (b : Bool) :
    Sampler.mass R (Sampler.bernoulliExp num den) b =
      ofReal (if b then exp (-((num : R) / den)) else 1 - exp (-((num : R) / den))) :=
  (Sampler.flips_bernoulliExp num pos).mass_eq b

/-- The Laplace sampler draws from the discrete Laplace distribution of the privacy theorems. -/
theorem discreteLaplace_law {R : Type} [RealField R] (scale : Rat) (pos : 0 < scale) :
    (Sampler.discreteLaplace scale).HasLaw (discreteLaplace (ofRat scale : R)) :=
  Sampler.hasLaw_discreteLaplace pos

/-- The Gaussian sampler draws from the discrete Gaussian distribution of the privacy theorems. -/
theorem discreteGaussian_law {R : Type} [RealField R] (sigmaSq : Rat) (pos : 0 < sigmaSq) :
    (Sampler.discreteGaussian sigmaSq).HasLaw (discreteGaussian (ofRat sigmaSq : R)) :=
  Sampler.hasLaw_discreteGaussian pos

/-- Successive draws from one stream of bytes, added to a vector, give each entry independent
noise. -/
theorem draws_law {R : Type} [RealField R] (sampler : Sampler Int) (noise : Dist R Int)
    (law : sampler.HasLaw noise) (values : List Int) :
    (List.zipWith (· + ·) values <$> sampler.draws values.length).HasLaw (addNoise noise values) :=
  law.addNoise values

/-- `select` is the exponential mechanism, with weights `exp (-rate * score i)`, on the list in
which each position `i < count` appears `multiplicity i` times. -/
theorem selection_law {R : Type} [RealField R] (rate : Rat) (nonneg : 0 ≤ rate) (count : Nat)
    (score : Nat → Int) (multiplicity : Nat → Nat)
    (nonempty : Sampler.repeated count multiplicity ≠ []) :
    (Sampler.select rate count score multiplicity).HasLaw
      (exponentialMechanism (Sampler.repeated count multiplicity) nonempty (ofRat rate : R)
        (fun (score : Nat → Int) i => (score i : R)) score) :=
  Sampler.hasLaw_select score nonneg nonempty

/-- The sampler that lists the net has exactly the Net mechanism's law, however it groups the
histograms, provided that none scores less than the floor of its group. -/
theorem netListing_law {R : Type} [RealField R] (queries : List CellQuery) {cells size : Nat}
    (hcells : 0 < cells) (hsize : 0 < size) (ε : Rat) (hε : 0 < ε) (data : List Nat) (count : Nat)
    (group : List Nat → Nat) (floor : Nat → Nat)
    (grouped : ∀ candidate ∈ histograms cells size,
      group candidate < count ∧ floor (group candidate) ≤ netScore queries data candidate) :
    (Sampler.selectByListing (ε / (2 * size)) (histograms cells size) (netScore queries data)
      count group floor).HasLaw (netHistogram queries hcells size (ofRat ε : R) data) :=
  Sampler.hasLaw_netListing hcells hsize hε grouped

/-- So has the sampler that counts the net, wherever its last knot is. It finishes with probability
one, though each rejected draw changes its envelope. -/
theorem netCounting_law {R : Type} [RealField R] (queries : List CellQuery) {cells size : Nat}
    (hcells : 0 < cells) (hsize : 0 < size) (ε : Rat) (hε : 0 < ε) (data : List Nat) (last : Nat) :
    (Sampler.selectByCounting (ε / (2 * size)) (histograms cells size) (netScore queries data)
      last).HasLaw (netHistogram queries hcells size (ofRat ε : R) data) :=
  Sampler.hasLaw_netCounting hcells hsize hε last

end Epsilean.Claims
