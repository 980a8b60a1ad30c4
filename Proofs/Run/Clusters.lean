import Proofs.Run.Arrays
import Proofs.Run.Packed

/-!
# The statistics of points, in one pass

Each kernel takes a group of rows, which is one client's or all of them, and adds into an array in
place. Totals are unbounded integers. Centers that do not fit 16 bits, and any other odd request,
are left to the model. `Correct/Clusters.lean` shows that every kernel equals the model.
-/

namespace Epsilean.Run

open Model Packed

variable {d : Nat}

/-! ## Assigning rows to clusters -/

/-- Rows, each with its cluster if it has one. -/
abbrev Group (d : Nat) := List (Packed d × Option Nat)

/-- The cluster at the least of these squared distances, unless another is nearly as close. -/
def clearWinner (marginSquared : Rat) (all : List Int) : Option Nat :=
  let best := argmin all
  if (all.eraseIdx best).all fun other => (entry all best : Rat) ≤ marginSquared * (other : Int)
  then some best else none

/-- Give each row of each group its cluster. -/
def label (rule : Rule) (groups : List (List (Packed d))) : List (Group d) :=
  let each (assign : Packed d → Nat → Option Nat) :=
    groups.map fun rows => rows.mapIdx fun position row => (row, assign row position)
  let model (row : Packed d) := rule.assign row.point
  match rule with
  | .nearest centers =>
    match ofPoints? d centers with
    | some centers => each fun row _ => nearest row centers
    | none => each model
  | .withinMargin projection centers marginSquared =>
    let m := projection.length
    match ofPoint? d (.replicate d 0), ofPoints? d projection, ofPoints? m centers with
    | some zero, some axes, some centers => each fun row position =>
      match ofPoint? m (axes.map (dot zero · row / 2 ^ 14)) with
      | some projected =>
        clearWinner marginSquared <|
          centers.map fun center => ((distance projected center).toNat : Int)
      | none => model row position
    | _, _, _ => each model
  | .byPosition .. => each model

/-! ## Clipping -/

/-- A `Clipping`, ready for rows of `d` coordinates. -/
structure Clipper (d : Nat) where
  /-- The clipping as it was asked for. -/
  model : Clipping
  /-- Its origins, or none of them if they do not pack. -/
  origins : Array (Packed d)
  /-- Its radii. -/
  radii : Array Nat

/-- Pack a clipping's origins. -/
def Clipper.of (d : Nat) (clipping : Clipping) : Clipper d :=
  let origins := if clipping.width = d then ofPoints? d clipping.origins else none
  ⟨clipping, (origins.getD []).toArray, clipping.radii.toArray⟩

namespace Clipper

variable (clipper : Clipper d)

/-- Add a row's clipped residual from origin `j` to row `j` of a matrix. -/
def add (sums : Array Int) (row : Packed d) (j : Nat) : Array Int :=
  let model (_ : Unit) :=
    let width := clipper.model.width
    addAt (j * width) (entry (clipper.model.clip j row.point)) width sums
  match clipper.origins[j]? with
  | some origin =>
    let divisor := max (clipper.radii.getD j 0) (ceilRoot (distance row origin))
    let multiplier := clipper.model.bound * 2 ^ 16 / divisor
    if multiplier < 2 ^ 40 then
      let word := Int64.ofNat multiplier
      addAt (j * d) (scaledGap row origin word) d sums
    else model ()
  | none => model ()

/-- `Clipping.spread`. -/
def spread (row : Packed d) (j : Nat) : Int :=
  match clipper.origins[j]? with
  | some origin =>
    let (radius, bound) := (clipper.radii.getD j 0, clipper.model.bound)
    (min (ceilRoot (distance row origin)) (2 * radius) * bound / radius : Nat) - bound
  | none => clipper.model.spread j row.point

end Clipper

/-! ## The statistics of one group -/

namespace Group

variable (group : Group d) (k : Nat) (clipper : Clipper d)

/-- Start from `n` zeros, and add each row that has a cluster. -/
@[inline] def sum (n : Nat) (add : Array Int → Packed d → Nat → Array Int) : Array Int :=
  accumulate n group fun sums item => match item.2 with
    | some j => add sums item.1 j
    | none => sums

/-- `RowStatistic.clusterCounts`, for `k` clusters. -/
def counts : Array Int := group.sum k fun sums _ j => sums.modify j (· + 1)

/-- `RowStatistic.clusterSums`. -/
def sums : Array Int := group.sum (k * clipper.model.width) clipper.add

/-- `RowStatistic.clusterSpreads`. -/
def spreads : Array Int := group.sum k fun sums row j => sums.modify j (· + clipper.spread row j)

end Group

/-- Column `c` of some vectors as a point, with its squared norm, if it packs. -/
def packColumn (vectors : Array (Array Int)) (zero : Option (Packed vectors.size)) (c : Nat) :
    Option (Packed vectors.size × Nat) :=
  match zero, ofArray? vectors.size (vectors.map (·.getD c 0)) with
  | some zero, some column => some (column, (distance column zero).toNat)
  | _, _ => none

/-- The inner product of columns `a` and `b`. It is `Packed.dot`, with the norms known. -/
def columnProduct (vectors : Array (Array Int)) (columns : Nat → Option (Packed vectors.size × Nat))
    (a b : Nat) : Int :=
  match columns a, columns b with
  | some (x, xx), some (y, yy) => ((xx + yy : Nat) - (distance x y).toNat) / 2
  | _, _ => (vectors.toList.map fun v => v.getD a 0 * v.getD b 0).sum

/-- `RowStatistic.secondMoment`: the inner products of the clipped residuals' columns. The matrix is
symmetric, so only one triangle is computed. -/
def secondMoment (clipper : Clipper d) (rows : List (Packed d)) : Array Int :=
  let width := clipper.model.width
  let clipped := rows.toArray.map fun row => clipper.add (.replicate width 0) row 0
  let pack := packColumn clipped (ofArray? _ (.replicate clipped.size 0))
  let columns := build width pack
  let product := columnProduct clipped (lookup columns pack)
  let upTo a := build (a + 1) (product a)
  let triangle := build width upTo
  build (width * width) fun i =>
    let a := max (i / width) (i % width)
    lookup (lookup triangle upTo a) (product a) (min (i / width) (i % width))

/-- The rule of a statistic. One that has none gets a rule that takes no work. -/
def ruleOf : BaseStatistic → Rule
  | .overRows (.clusterSums rule _) | .overRows (.clusterCounts rule)
  | .overRows (.clusterSpreads rule _) | .overClients (.localMeans rule _)
  | .overClients (.occupiedClusters rule) | .overClients (.clusterSummaries rule _ _) => rule
  | _ => .nearest []

/-- The clipping of a statistic, or an empty one. -/
def clippingOf : BaseStatistic → Clipping
  | .overRows (.clusterSums _ clipping) | .overRows (.clusterSpreads _ clipping)
  | .overRows (.secondMoment clipping) | .overClients (.localMeans _ clipping)
  | .overClients (.clusterSummaries _ clipping _) => clipping
  | _ => ⟨[], [], 0⟩

/-- A statistic of one group, which has been labelled by the statistic's rule of `k` clusters. -/
def Group.value (group : Group d) (k : Nat) (clipper : Clipper d) : BaseStatistic → Array Int
  | .overRows (.clusterSums ..) => group.sums k clipper
  | .overRows (.clusterCounts _) => group.counts k
  | .overRows (.clusterSpreads ..) => group.spreads k clipper
  | .overRows (.secondMoment _) => secondMoment clipper (group.map (·.1))
  | .overRows statistic => (statistic.value (group.map (·.1.point))).toArray
  | .overClients (.localMeans ..) =>
    let (sums, counts, width) := (group.sums k clipper, group.counts k, clipper.model.width)
    build (k * width) fun i => sums.getD i 0 / max 1 (counts.getD (i / width) 0)
  | .overClients (.occupiedClusters _) =>
    let counts := group.counts k
    build k fun j => min 1 (counts.getD j 0)
  | .overClients (.clientSizes edges) =>
    ((LocalStatistic.clientSizes edges).value (.replicate group.length [])).toArray
  | .overClients (.clusterSummaries _ _ weight) =>
    let (sums, counts, spreads) := (group.sums k clipper, group.counts k, group.spreads k clipper)
    let width := clipper.model.width
    (Array.range k).flatMap fun j =>
      ((build width fun c => sums.getD (j * width + c) 0).push (weight * counts.getD j 0)).push
        (weight * spreads.getD j 0 / clipper.model.bound)

/-! ## Sums over groups -/

/-- `ClientClipping.clip`. It multiplies magnitudes, because a `Nat` stays unboxed for longer. -/
def clipClient (clipping : ClientClipping) (n : Nat) (v : Array Int) : Array Int :=
  let magnitude i := (v.getD i 0).natAbs
  let length := match clipping.norm with
    | .l1 => sumBelow magnitude n
    | .l2 => ceilSqrt (sumBelow (fun i => magnitude i * magnitude i) n)
  let multiplier := min (clipping.scale * 2 ^ 24) (clipping.bound * 2 ^ 24 / max length 1)
  build n fun i =>
    let scaled : Nat := magnitude i * multiplier / 2 ^ 24
    if v.getD i 0 < 0 then -(scaled : Int) else scaled

/-- The statistic before any clipping per client. -/
def baseOf : Statistic → BaseStatistic
  | .plain base | .perClient base _ => base

/-- Whether a statistic takes all the rows as one group, and not each client's as a group. -/
def isPooled : Statistic → Bool
  | .plain (.overRows _) => true
  | _ => false

/-- A statistic of groups that have been labelled by its rule. -/
def sumOverGroups (statistic : Statistic) (groups : List (Group d)) : Array Int :=
  let base := baseOf statistic
  let (n, k, clipper) := (base.size, (ruleOf base).clusters, Clipper.of d (clippingOf base))
  accumulate n groups fun sums group =>
    let value := group.value k clipper base
    let value := match statistic with
      | .plain _ => value
      | .perClient _ clipping => clipClient clipping n value
    addAt 0 (value.getD · 0) n sums

end Epsilean.Run
