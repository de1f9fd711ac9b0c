import matplotlib
import matplotlib.pyplot as plt
import nbformat
import pytest

from repro.parallel import use_workers
from repro.storage import shipped

matplotlib.use("agg")


@pytest.fixture(scope="session")
def play(tmp_path_factory):
    """Run a notebook's cells in this process, after any edits to them, and return its variables."""

    def play(name, edits=(), **parameters):
        variables = {"__name__": "__main__"}
        parameters = {"out": str(tmp_path_factory.mktemp(name)), "jobs": 1} | parameters
        for cell in nbformat.read(shipped("notebooks") / f"{name}.ipynb", as_version=4).cells:
            if cell.cell_type == "code":
                source = cell.source.replace("%matplotlib inline", "")
                for old, new in edits:
                    source = source.replace(old, new)
                exec(source, variables)
                variables |= parameters if cell.metadata.get("tags") else {}
        plt.close("all")
        use_workers()
        return variables

    return play
