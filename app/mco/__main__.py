"""`python -m mco`."""

import sys

from mco.cli.entry import main

sys.exit(main())
