"""`python -m svmlab`: the same as the `svmlab` command."""

import sys

from svmlab.cli.main import main

sys.exit(main())
