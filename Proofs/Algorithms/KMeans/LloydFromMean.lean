import Proofs.Algorithms.KMeans.LloydSharp

/-!
# Noisy Lloyd from the mean

`Lloyd.fromPartition` assigns rows by position, so its guarantee is for a row that is replaced where
it stands. In a table that is sorted by a private value, one change moves many rows. A release
therefore starts with all the rows in one cluster, whose count is public under replace-one. The
first `update` scatters the `k` centers about that cluster's noisy mean. The bounds hold for every
`update`, and so for every draw of the offsets.

## Main results

* `Lloyd.fromMean_isZCDP`: the costs are those of a start from a partition.
-/

namespace Epsilean.Model.Lloyd

variable {R : Type} [RealField R] {lloyd : Lloyd R}

/-- Noisy Lloyd from one cluster, about `origin`, that holds every row. Its count is exact. -/
noncomputable def fromMean (lloyd : Lloyd R) (origin : Row) (t : Nat) (data : Dataset) :
    Dist R (List Round × List Int) :=
  lloyd.rounds t (.nearest [origin]) [data.flatten.length] data

private theorem length_eq {x y : Dataset} (adj : Adjacent .replace .row x y) :
    x.flatten.length = y.flatten.length := by
  obtain ⟨before, a, b, after, -, first, second⟩ := adj.flatten
  simp only [first, second, List.length_append, List.length_cons]

theorem fromMean_isZCDP (valid : lloyd.IsValid) (origin : Row) (t : Nat) :
    IsZCDP (Adjacent .replace .row) (lloyd.fromMean origin t)
        (2 * t / lloyd.sumsNoise + t / lloyd.countsNoise) ∧
      (lloyd.sumsNoise ≤ lloyd.countsNoise →
        IsZCDP (Adjacent .replace .row) (fun data => (lloyd.fromMean origin t data).map (·.1))
          (2 * t / lloyd.sumsNoise)) := by
  refine ⟨fun x y adj => ?_, fun wider x y adj => ?_⟩ <;> simp only [fromMean, length_eq adj]
  · exact rounds_isZCDP valid t _ _ x y adj
  · exact rounds_isZCDP_sharp valid wider t _ _ x y adj

end Epsilean.Model.Lloyd
