import Proofs.Model.Statistics

/-!
# The score by which a badly estimated marginal is selected

An analyst lists marginals of recoded columns, each with its own estimate of the counts. The
exponential mechanism prefers a marginal whose estimate is far from the truth. This is the selection
step of McKenna, Mullins, Sheldon and Miklau, *AIM* (2022), in integers.
-/

namespace Epsilean.Model

/-- A marginal that may be selected. All of this is public. -/
structure Candidate where
  /-- Its columns, as positions in the list of recodings. -/
  marginal : List Nat
  /-- The analyst's estimate of each count, in row-major order. -/
  estimates : List Int
  /-- What is taken off its distance, such as the noise that measuring it would add. -/
  penalty : Int
  /-- How much it matters. -/
  weight : Nat

/-- `weight * (‖counts - estimates‖₁ - penalty)`. -/
def Candidate.error (candidate : Candidate) (recodings : List Recoding) (rows : List Row) : Int :=
  let statistic := RowStatistic.recodedCounts recodings [candidate.marginal]
  let counts := statistic.value rows
  let distance := l1Norm statistic.size fun i => entry counts i - entry candidate.estimates i
  candidate.weight * (distance - candidate.penalty)

/-- Some marginals, of which one is to be selected. -/
structure MarginalScore where
  /-- The recoded columns. -/
  recodings : List Recoding
  /-- The marginals, with their estimates. -/
  candidates : List Candidate
  /-- The numbers of the candidates that may be selected. -/
  among : List Nat

namespace MarginalScore

/-- The candidate that has this number. One that does not exist has no weight. -/
def candidate (score : MarginalScore) (number : Nat) : Candidate :=
  score.candidates.getD number ⟨[], [], 0, 0⟩

/-- The largest weight of a candidate that may be selected. -/
def bound (score : MarginalScore) : Nat :=
  score.among.foldr (fun number => max (score.candidate number).weight) 0

/-- The score of the candidate that has this number. Lower is likelier, so it is minus the error. -/
def value (score : MarginalScore) (data : Dataset) (number : Nat) : Int :=
  -(score.candidate number).error score.recodings data.flatten

end MarginalScore

end Epsilean.Model
