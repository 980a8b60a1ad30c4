"""What the clustering commands print."""

from typing import TYPE_CHECKING

from epsilean.terminal.printing import say, say_table

if TYPE_CHECKING:
    from epsilean.release.clusters import ClusterRelease

_MAX_FEATURES = 6
_MAX_CLUSTERS = 30


def say_clusters(release: "ClusterRelease") -> None:
    """Show the sizes and the first features of the centres."""
    from epsilean.release.cluster_plot import center_texts

    names, bar = release.space.schema.feature_names, release.error_bar
    margin = "" if bar is None else f" ± {bar:,}"
    texts = center_texts(release.space, release.centers, range(min(len(names), _MAX_FEATURES)))
    rows = [
        (cluster, f"{size:,}{margin}", *center)
        for cluster, (size, center) in enumerate(zip(release.sizes, texts, strict=True))
    ]
    say_table(("cluster", "size", *names[:_MAX_FEATURES]), rows[:_MAX_CLUSTERS])
    if len(names) > _MAX_FEATURES or len(rows) > _MAX_CLUSTERS:
        say(f"centers.csv has all {len(rows):,} centres, with all {len(names):,} features.")
    if bar is not None:
        say("Each size is within its error bar with probability 95%.")
        if doubtful := int((release.sizes <= bar).sum()):
            say(
                f"{doubtful} of the {len(rows)} clusters may be empty: do not read much into their "
                "centres. Fewer clusters or columns, or a larger budget, would help."
            )
