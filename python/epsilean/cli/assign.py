"""`epsilean assign`: apply released clusters to rows."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from epsilean.cli import options
from epsilean.errors import InputError
from epsilean.terminal.printing import Terminal, say
from epsilean.text import staged


def assign(
    folder: Annotated[
        Path, Argument(metavar="RELEASE_FOLDER", help="A folder from kmeans or federated.")
    ],
    data: options.Data,
    out: Annotated[Path, Option("--out", metavar="FILE", help="A new CSV file for the labels.")],
) -> None:
    """Give each row its nearest released centre. The result is NOT private.

    The file has one column, cluster, with a line for each row of DATA, in order.

    \b
    Example:
      epsilean assign clusters people.csv --out labels.csv
    """
    from epsilean.clustering.stored import load_clusters
    from epsilean.vault import nonprivate

    release = load_clusters(folder)
    if folder.resolve() in Path(os.path.realpath(out)).parents:
        raise InputError(
            "The labels are not private, so they must stay out of the release's folder, which is "
            "for publishing. Choose another --out."
        )
    lines = [b"%d\n" % cluster for cluster in range(len(release.centers))]
    space, count = release.space, 0
    if os.path.lexists(out):
        raise InputError(f"{out} already exists, and is never overwritten. Choose another name.")
    try:
        with staged(out) as partial, partial.open("wb") as file:
            file.write(b"cluster\n")
            for block in nonprivate.squared_distances(
                data, space.schema, space.lattice, release.centers, Terminal()
            ):
                file.write(b"".join([lines[label] for label in block.argmin(axis=1).tolist()]))
                count += len(block)
    except OSError as error:
        raise InputError(
            f"Cannot write {out}: {error.strerror}. Check its folder and the free space."
        ) from None
    say(f"Wrote {out}: the cluster of each of {count:,} rows. NOT private: do not publish it.")
