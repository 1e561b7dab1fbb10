"""Whether riata may use the parts of numba that numba does not document.

They make the first fit quicker (``link_time``) and recompile less after an edit (``disk_cache``).
Results do not depend on them. ``RIATA_NUMBA_INTERNALS=0`` turns them off.
"""

import os

import numba

OLDEST_TESTED, NEWEST_TESTED = (0, 60), (0, 68)

USE_INTERNALS = (
    OLDEST_TESTED <= numba.version_info.short <= NEWEST_TESTED
    and os.environ.get("RIATA_NUMBA_INTERNALS") != "0"
)
