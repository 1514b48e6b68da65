"""A GX checkpoint that records each validation in MLflow, and repairs a batch that fails."""

from pathlib import Path

import great_expectations as gx
import pandas as pd

import fitgate.expectations as fxe

context = gx.get_context(mode="file")
context.variables.progress_bars = {"globally": False}

suite = fxe.default_suite("species")
suite.add_expectation(gx.expectations.ExpectColumnValuesToBeBetween(column="year", min_value=2007))
asset = context.data_sources.add_or_update_pandas("frames").add_dataframe_asset("penguins")
validation = gx.ValidationDefinition(
    name="penguins",
    data=asset.add_batch_definition_whole_dataframe("all"),
    suite=context.suites.add_or_update(suite),
)
checkpoint = gx.Checkpoint(
    name="before training",
    validation_definitions=[context.validation_definitions.add_or_update(validation)],
    actions=[fxe.MLflowAction(), fxe.RepairAction(output="repaired.parquet")],
)

penguins = pd.read_csv(Path(__file__).parent / "data" / "penguins.csv")
outcome = context.checkpoints.add_or_update(checkpoint).run({"dataframe": penguins})
(result,) = outcome.run_results.values()
print("Checked:", result.meta["fitgate_check"])
print("Repaired:", result.meta["fitgate_repair"])
