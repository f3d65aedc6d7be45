from support.shared import require_module


def pytest_pycollect_makemodule():
    """These tests import the extra `cohort` at their top, so the folder is skipped whole."""
    require_module("duckdb")
