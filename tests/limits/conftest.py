from tests.cli.conftest import branch_template, project

__all__ = ["branch_template", "project"]
