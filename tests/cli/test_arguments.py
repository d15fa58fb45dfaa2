"""A command's name is independent of its function's."""

import argparse

from svmlab.cli.arguments import add_command


def test_command_has_the_given_name():
    def return_grades():
        pass

    parser = argparse.ArgumentParser()
    add_command(parser.add_subparsers(), "return", return_grades, "a summary")
    assert parser.parse_args(["return"]).run is return_grades
