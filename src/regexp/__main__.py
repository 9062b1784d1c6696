import sys

from regexp.cli.main import program

sys.exit(program())
