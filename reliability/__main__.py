"""`python -m reliability`."""

import sys

from reliability.cli.app import main

sys.exit(main())
