"""`mea bench`."""

import argparse


def add_options(parser: argparse.ArgumentParser) -> None: ...


def run(options: argparse.Namespace) -> int:
    raise NotImplementedError
