"""Checkpoint actions: record a validation in MLflow, and repair a batch that failed one."""

from collections.abc import Mapping
from dataclasses import replace
from os import fspath
from typing import Any, Literal

from great_expectations.checkpoint.actions import ActionContext, ValidationAction
from great_expectations.checkpoint.checkpoint import CheckpointResult
from great_expectations.compatibility import pydantic

from fitgate.core.json_values import jsonable
from fitgate.core.options import refuse_unknown
from fitgate.core.results import Report
from fitgate.core.settings import Settings
from fitgate.gate.gx.checkpoints import Validation, validations
from fitgate.gate.run import build_report
from fitgate.recording import fix_table, recorded, warned
from fitgate.repair.output import Output
from fitgate_expectations.errors import FitgateError

_PLACEHOLDER = "{validation}"


class MLflowAction(ValidationAction):
    """Record each validation of a checkpoint as an MLflow run, whatever its suite holds.

    The run's id is put in the validation result's `meta["fitgate_check"]`.

    Parameters
    ----------
    experiment : str, optional
        The MLflow experiment to record in.
    fail_on : {"critical", "warning"}, default "critical"
        The mildest failure that the run shows as failing the gate.

    Examples
    --------
    >>> import fitgate.expectations as fxe
    >>> actions = [fxe.MLflowAction(experiment="nightly")]  # for a `gx.Checkpoint`
    >>> actions[0].type
    'fitgate_mlflow'
    """

    type: Literal["fitgate_mlflow"] = "fitgate_mlflow"
    name: str = "record in MLflow"
    experiment: str | None = None
    fail_on: Literal["critical", "warning"] = "critical"

    def run(
        self, checkpoint_result: CheckpointResult, action_context: ActionContext | None = None
    ) -> dict[str, Any]:
        """Record the runs, and give each one's outcome by the name of its validation."""
        outcomes = {}
        for validation in validations(checkpoint_result):
            report = warned(self._record(validation))
            outcomes[validation.name] = validation.result.meta["fitgate_check"] = _outcome(report)
        return outcomes

    def _record(self, validation: Validation) -> Report:
        from fitgate.audit.record import record_report

        suite, verdict = validation.suite, validation.report(self.fail_on)
        try:
            batch, settings = validation.open(experiment=self.experiment, fail_on=self.fail_on)
        except FitgateError:  # rows that are elsewhere, or that fitgate would refuse
            rows, names = validation.shape()
            report = replace(verdict, rows=rows, kinds=dict.fromkeys(names, "column"))
            return record_report(report, suite, validation.tags, self.experiment)
        report = build_report(validation.verdicts(), batch.profile, settings, batch.name)
        if any(c.kwargs.get("row_condition") for c in suite.expectation_configurations):
            report = replace(report, correlations=None)  # it would be drawn from other rows
        return recorded("check", batch, settings, lambda: report, suite)


class RepairAction(ValidationAction):
    """Run `fitgate.fix` on each pandas batch that failed, and record the repair.

    The target, the limits and the columns to leave alone are those of the suite. The outcome is put
    in the validation result's `meta["fitgate_repair"]`.

    Parameters
    ----------
    output : path, optional
        The file to write the repaired table to. `{validation}` stands for the validation's name.
        Row origins or class weights go beside it, as with `fitgate fix`.
    **options
        Those of `fitgate.fix`, which overrule the suite. `fail_on` also says what needs a repair.

    Examples
    --------
    >>> import fitgate.expectations as fxe
    >>> actions = [fxe.RepairAction(output="{validation}.parquet", impute="mean")]
    >>> actions[0].impute
    'mean'
    """

    class Config:
        extra = pydantic.Extra.allow

    type: Literal["fitgate_repair"] = "fitgate_repair"
    name: str = "repair"
    output: str | None = None

    def __init__(self, **fields: Any) -> None:
        # As JSON values, since GX refuses to run a checkpoint that differs from its stored form.
        rules = Settings.rules()
        refuse_unknown(fields, [*self.__fields__, *rules])
        for name in fields.keys() & rules.keys():
            if fields[name] not in (None, "none"):
                fields[name] = jsonable(rules[name].validated(name, fields[name]))
            elif "none" in rules[name].choices:
                fields[name] = "none"
            else:
                del fields[name]
        if fields.get("output") is not None:
            fields["output"] = fspath(fields["output"])
        super().__init__(**fields)

    def run(
        self, checkpoint_result: CheckpointResult, action_context: ActionContext | None = None
    ) -> dict[str, Any]:
        """Repair the batches, and give each one's outcome by the name of its validation."""
        if (
            self.output
            and _PLACEHOLDER not in self.output
            and len(checkpoint_result.run_results) > 1
        ):
            raise FitgateError(
                f"Several validations would write {self.output}. Put {_PLACEHOLDER} in the name."
            )
        options = self.dict(exclude=set(self.__fields__))
        outcomes = {}
        for validation in validations(checkpoint_result):
            if not validation.report(options.get("fail_on", "critical")).passed:
                outcome = self._repair(validation, options)
                outcomes[validation.name] = validation.result.meta["fitgate_repair"] = outcome
        return outcomes

    def _repair(self, validation: Validation, options: Mapping[str, Any]) -> dict[str, Any]:
        batch, settings = validation.open(**options)
        output = self.output and self.output.replace(_PLACEHOLDER, validation.name)
        if not output:
            return {**_outcome(warned(fix_table(batch, settings))), "output": None}
        files = Output(output, settings, batch.path)
        result = warned(fix_table(batch, settings, deliver=files.write))
        return {**_outcome(result), "output": str(files.place)}


def _outcome(result: Any) -> dict[str, Any]:
    names = ("passed", "run_id", "run_url", "recording_error")
    return {name: getattr(result, name) for name in names}
