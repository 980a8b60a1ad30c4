"""The options that the commands share."""

from collections.abc import Callable, Mapping
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Command = Callable[..., None]

Data = Annotated[
    Path, Argument(metavar="DATA", help="A CSV, TSV, gzip, Parquet or xlsx file with a header.")
]
Schema = Annotated[
    Path, Option("--schema", metavar="FILE", help="The public bounds and categories, in TOML.")
]
OptionalSchema = Annotated[
    Path | None, Option(metavar="FILE", help="The public bounds and categories, in TOML.")
]
Columns = Annotated[
    str | None, Option("--columns", metavar="A,B", help="Use only these columns of the schema.")
]
Clusters = Annotated[int, Option("-k", metavar="K", help="The number of clusters.")]
# Budgets stay text until they are read as exact rationals.
Epsilon = Annotated[
    str | None, Option("--epsilon", metavar="E", help="The budget as ε. Without --delta, pure DP.")
]
Delta = Annotated[str | None, Option("--delta", metavar="D", help="The δ of (ε, δ), such as 1e-6.")]
Rho = Annotated[str | None, Option("--rho", metavar="R", help="The budget as zCDP's ρ.")]
Out = Annotated[Path, Option("--out", metavar="DIR", help="A new or empty folder for the output.")]
Curator = Annotated[
    Literal["python", "lean"],
    Option(
        "--curator",
        metavar="python|lean",
        help="Who answers the queries: the fast curator, or the proved one, compiled from Lean.",
    ),
]
DryRun = Annotated[
    bool, Option("--dry-run", help="Show the cost, the repairs and the error, and charge nothing.")
]
InsecureSeed = Annotated[
    int | None,
    Option("--insecure-seed", metavar="N", help="Fix the noise, for tests. NOT private."),
]


def with_flags(flags: Mapping[str, object], **defaults: object) -> Callable[[Command], Command]:
    """Spell out a command's `**keywords`, because typer reads its options from the signature."""

    def spell_out(command: Command) -> Command:
        *parameters, _ = signature(command).parameters.values()
        parameters += [
            Parameter(name, Parameter.KEYWORD_ONLY, default=defaults.get(name), annotation=flag)
            for name, flag in flags.items()
        ]
        command.__dict__["__signature__"] = signature(command).replace(parameters=parameters)
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return spell_out


# The fields of `vault.Terms` that every release takes.
_TERMS = {
    "epsilon": Epsilon,
    "delta": Delta,
    "rho": Rho,
    "ledger": Annotated[
        Path | None, Option(metavar="FILE", help="Charge the release to this ledger.")
    ],
    "neighbors": Annotated[
        str | None,
        Option(
            metavar="add-remove|replace",
            help="Hide whether a row is there, or only what it holds. "
            "The Net mechanism always replaces, which makes the number of rows public. "
            "[default: the ledger's, else add-remove]",
        ),
    ],
    "person": Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="The column of IDs. Each person is protected with all their rows, however many. "
            "[default: the ledger's]",
        ),
    ],
    "rows_per_person": Annotated[
        int | None,
        Option(
            metavar="M",
            help="Without a column of IDs: your promise that nobody has more rows. The budget then "
            "covers that many. [default: the ledger's, else 1]",
        ),
    ],
    "title": Annotated[str | None, Option(metavar="TEXT", help="The title of the report.")],
    "about": Annotated[
        str | None,
        Option(metavar="TEXT", help="Heads the report: the data's source and publisher."),
    ],
    "curator": Curator,
    "insecure_seed": InsecureSeed,
}
with_terms = with_flags(_TERMS, curator="python")
