"""What the clustering commands print."""

from typing import TYPE_CHECKING

from epsilean.terminal.printing import say, say_table

if TYPE_CHECKING:
    from epsilean.clustering.clusters import ClusterRelease

_MAX_TRAITS = 3
_MAX_NAME_LENGTH = 56
_MAX_CLUSTERS = 30


def say_clusters(release: "ClusterRelease") -> None:
    """Show each cluster's size, and what sets it apart."""
    from epsilean.clustering.traits import largest_clusters, traits_of
    from epsilean.release.report.markup import shortened

    sizes, bar = release.sizes, release.error_bar
    margin = "" if bar is None else f" ± {bar:,}"
    traits = traits_of(release.space, release.shown, sizes, _MAX_TRAITS)
    shown, rows = largest_clusters(sizes, _MAX_CLUSTERS), []
    for cluster in shown:
        heading = (str(cluster), f"{sizes[cluster]:,}{margin}")
        for trait in traits[cluster]:
            rows.append(
                (*heading, shortened(trait.name, _MAX_NAME_LENGTH), trait.value, trait.overall)
            )
            heading = ("", "")
    say_table(("cluster", "size", "set apart by", "here", "overall"), rows)
    if len(shown) < len(sizes):
        say(f"These are the {len(shown)} largest of {len(sizes):,} clusters.")
    say("centers.csv has the whole of every centre. `epsilean assign` finds the cluster of a row.")
    if bar is not None:
        say("Each size is within its error bar with probability 95%.")
        if doubtful := int((release.sizes <= bar).sum()):
            say(
                f"{doubtful} of the {len(sizes)} clusters may be empty: do not read much into "
                "their centres. Fewer clusters or columns, or a larger budget, would help."
            )
