import Proofs.Curator.Privacy
import Proofs.Run.Correct.Process

/-!
# The process protects the records

Rows are made from records before the process starts. However one record becomes one row, records
that are neighbors give rows that are neighbors (`adj_encode`), so the process inherits every
guarantee of the model curator (`process_guarantees`).
-/

namespace Epsilean.Run

open Model Sampler

variable {R : Type} [RealField R] {Record A B Output : Type} {d : Nat}

/-- `Relation.Adj`, for each client's records in place of its rows. -/
def RecordsAdj (relation : Relation) : List (List Record) → List (List Record) → Prop :=
  Within (match relation.unit with
    | .client => relation.neighbors.Differ
    | .row => Changed relation.neighbors.Differ) relation.group

/-- The table that some records become. A record that has no encoding is dropped. -/
def Table.encode (format : Format) (encode : Record → Option (Packed d))
    (records : List (List Record)) : Table d :=
  ⟨format, records.map (·.filterMap encode)⟩

/-- Encoding each element on its own keeps neighbors neighbors, or makes them equal. -/
private theorem differ_filterMap {neighbors : Neighbors} {xs ys : List A} {f : A → Option B}
    (keeps : neighbors = .replace → ∀ a, (f a).isSome) (differ : neighbors.Differ xs ys) :
    xs.filterMap f = ys.filterMap f ∨ neighbors.Differ (xs.filterMap f) (ys.filterMap f) := by
  have inserted {xs ys : List A} : Inserted xs ys →
      xs.filterMap f = ys.filterMap f ∨ Inserted (xs.filterMap f) (ys.filterMap f) := by
    rintro ⟨before, a, after, rfl, rfl⟩
    cases encoded : f a with
    | none => simp [encoded]
    | some b => exact .inr ⟨before.filterMap f, b, after.filterMap f, by simp, by simp [encoded]⟩
  match neighbors, differ with
  | .addRemove, .inl added => exact (inserted added).imp id .inl
  | .addRemove, .inr removed => exact (inserted removed).imp Eq.symm .inr
  | .replace, ⟨before, a, b, after, _, first, second⟩ =>
    obtain ⟨a', ha⟩ := Option.isSome_iff_exists.1 (keeps rfl a)
    obtain ⟨b', hb⟩ := Option.isSome_iff_exists.1 (keeps rfl b)
    exact .inr ⟨before.filterMap f, a', b', after.filterMap f, trivial, by simp [first, ha],
      by simp [second, hb]⟩

private theorem within_map {adj : A → A → Prop} {adj' : B → B → Prop} (f : A → B)
    (step : ∀ x y, adj x y → f x = f y ∨ adj' (f x) (f y)) {k : Nat} {x y : A}
    (near : Within adj k x y) : Within adj' k (f x) (f y) := by
  have longer {k : Nat} {x y : B} (near : Within adj' k x y) : Within adj' (k + 1) x y := by
    induction near with
    | refl => exact .refl ..
    | step first _ ih => exact .step first ih
  induction near with
  | refl => exact .refl ..
  | step first _ ih => exact (step _ _ first).elim (· ▸ longer ih) (.step · ih)

theorem adj_encode {relation : Relation} (format : Format) {encode : Record → Option (Packed d)}
    (keeps : relation.neighbors = .replace → relation.unit = .row →
      ∀ record, (encode record).isSome)
    {x y : List (List Record)} (near : RecordsAdj relation x y) :
    relation.Adj (Table.encode format encode x).dataset (Table.encode format encode y).dataset := by
  obtain ⟨neighbors, unit, group⟩ := relation
  let row (record : Record) := (encode record).map format.read
  have rows (x : List (List Record)) :
      (Table.encode format encode x).dataset = x.map (·.filterMap row) := by
    simp [Table.encode, Table.dataset, List.map_filterMap, row]
  rw [rows, rows]
  refine within_map (List.map (·.filterMap row)) (fun x y differ => ?_) near
  cases unit with
  | client =>
    simp only [← List.filterMap_eq_map]
    exact differ_filterMap (fun _ _ => rfl) differ
  | row =>
    obtain ⟨earlier, first, second, later, differ, rfl, rfl⟩ := differ
    refine (differ_filterMap (f := row) (by simpa [row] using fun h => keeps h rfl) differ).imp
      (fun same => by simp [same]) fun differ => ?_
    exact ⟨earlier.map (·.filterMap row), _, _, later.map (·.filterMap row), differ,
      by simp, by simp⟩

theorem process_guarantees (relation : Relation) {ε ρ : Rat} (hε : 0 ≤ ε) (hρ : 0 ≤ ρ)
    (selectionOnly : Bool) (coins : Dist R Nat) (client : Nat → String → Client Output) :
    let curator : Curator := ⟨relation, ⟨ε, ρ⟩, selectionOnly⟩
    ∃ analyst : Option Nat → Strategy R Output,
      ∀ (format : Format) (encode : Record → Option (Packed d)),
      (relation.neighbors = .replace → relation.unit = .row → ∀ record, (encode record).isSome) →
      let table := Table.encode format encode
      let law records := curator.release analyst (table records).dataset
      (∀ records output,
        coins.expect (fun seed =>
          mass R ((start curator (table records)).play (client seed)) output)
            = ofReal ((law records).mass output)) ∧
      (ε = 0 → IsZCDP (RecordsAdj relation) law (ofRat ρ)) ∧
      (ρ = 0 → IsPureDP (RecordsAdj relation) law (ofRat ε) ∧
        IsZCDP (RecordsAdj relation) law (ofRat ε ^ 2 / if selectionOnly then 8 else 2)) ∧
      ∀ converted δ order, checkConversion ρ converted δ order = true →
        IsApproxDP (RecordsAdj relation) law (ofRat ε + ofRat converted) (ofRat δ) := by
  intro curator
  refine ⟨fun size => .flip coins fun seed => analystOf curator (client seed) size,
    fun format encode keeps => ⟨fun records output => ?law, ?zcdp, ?pure, ?approximate⟩⟩
  case law =>
    simp only [Curator.release, Curator.run, Dist.ofReal_mass_bind]
    exact congrArg _ (funext fun seed => hasLaw_start curator _ (client seed) output)
  case zcdp =>
    rintro rfl x y near
    exact Curator.isZCDP relation selectionOnly _ hρ _ _ (adj_encode format keeps near)
  case pure =>
    rintro rfl
    have both := Curator.pure_guarantees relation selectionOnly
      (fun size => .flip coins fun seed => analystOf curator (client seed) size) hε
    exact ⟨fun x y near => both.1 _ _ (adj_encode format keeps near),
      fun x y near => both.2 _ _ (adj_encode format keeps near)⟩
  case approximate =>
    intro converted δ order check x y near
    exact Curator.isApproxDP relation selectionOnly _ hε hρ check _ _ (adj_encode format keeps near)

end Epsilean.Run
