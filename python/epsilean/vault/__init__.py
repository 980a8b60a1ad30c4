"""The vault holds every value that is computed from private rows. This module is its door.

Such a value leaves in three ways only: as a noisy answer to the analyst of `Plan.run`, as words
for the data holder through a `Report`, or through `nonprivate`, which says so in its name.
"""

from epsilean.vault.federation.opening import open_site as open_site
from epsilean.vault.notes import Progress as Progress
from epsilean.vault.notes import Report as Report
from epsilean.vault.plan import Analyst as Analyst
from epsilean.vault.plan import Noise as Noise
from epsilean.vault.plan import Plan as Plan
from epsilean.vault.plan import Terms as Terms
from epsilean.vault.plan import plan_release as plan_release
from epsilean.vault.public import common_column_names as common_column_names
from epsilean.vault.public import guess_names as guess_names
from epsilean.vault.public import read_public as read_public
from epsilean.vault.reading.copies import require_separate as require_separate
from epsilean.vault.reading.table import column_names as column_names
from epsilean.vault.rehearsal import Needs as Needs
from epsilean.vault.rows import Rows as Rows
from epsilean.vault.site import site_join as site_join
from epsilean.vault.site import site_totals as site_totals
from epsilean.vault.sources import Clients as Clients
from epsilean.vault.sources import CodeLayout as CodeLayout
from epsilean.vault.sources import Exchange as Exchange
from epsilean.vault.sources import Layout as Layout
from epsilean.vault.sources import LocalSites as LocalSites
from epsilean.vault.sources import OneTable as OneTable
from epsilean.vault.sources import PointLayout as PointLayout
from epsilean.vault.sources import RemoteSites as RemoteSites
from epsilean.vault.sources import Sites as Sites
from epsilean.vault.sources import Source as Source
