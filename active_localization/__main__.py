"""`python -m active_localization`."""

import sys

from active_localization.cli import main

sys.exit(main())
