"""The closed set of exact integer statistics that a curator can be asked for.

Each is an immutable value made of public parameters, and its docstring is its definition.
`Proofs/Model/` holds the same definitions in Lean. `norm(v)` is the Euclidean norm rounded up,
and `trunc` rounds towards zero.
"""

from epsilean.core.statistics.checks import CLIENT_PRECISION as CLIENT_PRECISION
from epsilean.core.statistics.checks import LATTICE_RADIUS as LATTICE_RADIUS
from epsilean.core.statistics.checks import MAX_CLIENT_BOUND as MAX_CLIENT_BOUND
from epsilean.core.statistics.checks import MAX_CLIENTS as MAX_CLIENTS
from epsilean.core.statistics.checks import MAX_ESTIMATE as MAX_ESTIMATE
from epsilean.core.statistics.checks import MAX_ROWS as MAX_ROWS
from epsilean.core.statistics.checks import MAX_WEIGHT as MAX_WEIGHT
from epsilean.core.statistics.checks import MISSING as MISSING
from epsilean.core.statistics.checks import ROW_PRECISION as ROW_PRECISION
from epsilean.core.statistics.clients import ClientNorms as ClientNorms
from epsilean.core.statistics.clients import ClientSizes as ClientSizes
from epsilean.core.statistics.clients import ClusterSummaries as ClusterSummaries
from epsilean.core.statistics.clients import LocalMeans as LocalMeans
from epsilean.core.statistics.clients import LocalStatistic as LocalStatistic
from epsilean.core.statistics.clients import OccupiedClusters as OccupiedClusters
from epsilean.core.statistics.clients import PerClient as PerClient
from epsilean.core.statistics.clients import RowStatistic as RowStatistic
from epsilean.core.statistics.clients import Statistic as Statistic
from epsilean.core.statistics.clusters import Clipping as Clipping
from epsilean.core.statistics.clusters import ClusterCounts as ClusterCounts
from epsilean.core.statistics.clusters import ClusterSpreads as ClusterSpreads
from epsilean.core.statistics.clusters import ClusterSums as ClusterSums
from epsilean.core.statistics.clusters import Nearest as Nearest
from epsilean.core.statistics.clusters import Rule as Rule
from epsilean.core.statistics.clusters import SecondMoment as SecondMoment
from epsilean.core.statistics.clusters import WithinMargin as WithinMargin
from epsilean.core.statistics.groups import MAX_ENTRY as MAX_ENTRY
from epsilean.core.statistics.groups import MAX_HEIGHT as MAX_HEIGHT
from epsilean.core.statistics.groups import Curve as Curve
from epsilean.core.statistics.groups import EntryCounts as EntryCounts
from epsilean.core.statistics.groups import GroupMaxima as GroupMaxima
from epsilean.core.statistics.groups import GroupTotals as GroupTotals
from epsilean.core.statistics.groups import Term as Term
from epsilean.core.statistics.scores import Kept as Kept
from epsilean.core.statistics.scores import MarginalErrors as MarginalErrors
from epsilean.core.statistics.scores import MarginalScore as MarginalScore
from epsilean.core.statistics.scores import NetScore as NetScore
from epsilean.core.statistics.scores import Score as Score
from epsilean.core.statistics.tables import MarginalCounts as MarginalCounts
from epsilean.core.statistics.tables import RecodedCounts as RecodedCounts
from epsilean.core.statistics.tables import Recoding as Recoding
