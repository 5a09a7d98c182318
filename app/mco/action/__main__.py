import sys

from mco.action.main import main

sys.exit(main())
