import sys

from mea.cli.main import main

sys.exit(main())
