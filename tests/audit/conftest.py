import json

import numpy as np
import pytest

from tests.samples import labelled, with_gaps


@pytest.fixture
def faulty():
    """Twins, gaps in floats, integers and levels, an id, and classes of 4 to 1."""
    rng, table = np.random.default_rng(5), labelled(positive=0.2)
    table = table.assign(
        twin=np.exp(table["a"]),
        visits=rng.poisson(4, len(table)),
        shop=rng.choice(["north", "south"], len(table)),
        customer=[f"secret-{row}" for row in table.index],
    )
    return with_gaps(table, 0.08, spare=["y", "customer"]).astype({"visits": "Int64"})


@pytest.fixture
def restore_run(store, tmp_path):
    """Puts a frozen run, a folder with its tags in a file beside it, into the store."""
    experiment = store.create_experiment(str(tmp_path), str(tmp_path / "artifacts"))

    def restored(folder):
        tags = json.loads(folder.with_suffix(".tags.json").read_text())
        run_id = store.create_run(experiment, tags=tags).info.run_id
        store.log_artifacts(run_id, folder)
        store.set_terminated(run_id)
        return run_id

    return restored
