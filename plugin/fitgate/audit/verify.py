"""Proves a recorded run on a table: its input, its stored repair, and a replay of its work."""

from dataclasses import dataclass
from typing import Any

from fitgate.audit.environment import environment
from fitgate.audit.isolation import quietly
from fitgate.audit.load import RecordedRun
from fitgate.audit.manifest import INPUT_DIGEST, MANIFEST, OUTPUT_DIGEST
from fitgate.audit.proof import Mismatch, Proof
from fitgate.repair.versions import require_known_format
from fitgate_expectations.wording import command


@dataclass(frozen=True)
class Verification:
    """Whether a run is what its record says, and what was compared. It is true if it is.

    Parameters
    ----------
    passed : bool
        Whether everything matched.
    messages : tuple of str
        What was compared, and whatever differs.

    Examples
    --------
    >>> import fitgate
    >>> bool(fitgate.Verification(False, ("This is not the table that the run was given.",)))
    False
    """

    passed: bool
    messages: tuple[str, ...]

    def __bool__(self) -> bool:
        return self.passed


def verify(run_id: str, table: Any) -> Verification:
    """Prove that a run was made on this table, and that its stored repair gives its output.

    The work is replayed too, unless another version of fitgate did it.

    Parameters
    ----------
    run_id : str
        A run of `check` or `fix`. No new run is recorded.
    table : DataFrame or path
        The table that the run was given.

    Returns
    -------
    Verification
        With `passed`, and `messages` that name whatever differs.

    Examples
    --------
    >>> import fitgate, pandas as pd
    >>> table = pd.DataFrame({"age": [30, None, 50, 40] * 5})
    >>> run_id = fitgate.fix(table, impute="mean").run_id
    >>> fitgate.verify(run_id, table).passed
    True
    >>> fitgate.verify(run_id, table + 1).messages
    ('This is not the table that the run was given.', "Cells differ in 'age'.")
    """
    run = RecordedRun(run_id)
    makers = f"{command('check')} or {command('fix')}"
    run.require(INPUT_DIGEST, "holds no digest of a table", makers)
    record = run.json(MANIFEST)
    with run.reading(MANIFEST):
        require_known_format(record)
        proof = Proof(run, record, table, environment())
        digests = {
            INPUT_DIGEST: record["input"]["digest"],
            OUTPUT_DIGEST: record["output"]["digest"],
        }
    if any((run.tags.get(tag) or digest) != digest for tag, digest in digests.items()):
        return Verification(False, (f"{MANIFEST} was altered: the run's tags have other digests.",))
    messages: list[str] = []
    try:
        with quietly():
            messages += proof.sentences()
    except Mismatch as mismatch:
        return Verification(False, (*messages, *mismatch.args))
    return Verification(True, tuple(messages))
