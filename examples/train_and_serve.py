"""A pipeline that is trained on one release, served on the next, and mended once drift is named."""

import warnings
from pathlib import Path

import mlflow
from imblearn.pipeline import Pipeline
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

import fitgate

DATA = Path(__file__).parent / "data"
NO_FEATURES = ["File", "RealBug", "RealBugCount", "HeuBug", "HeuBugCount"]

train, new = (fitgate.read_table(DATA / f"activemq-{v}.csv") for v in ("5.0.0", "5.1.0"))
features = train.drop(columns=NO_FEATURES)
requests = fitgate.remove_values(new[features.columns], ["CountClassCoupled"], rate=0.1)


def served_auc(ignore):
    """Train without some columns, log the whole pipeline, and score the next release through it."""
    repair = fitgate.Repair(ignore=ignore, rebalance="smote", output="numeric")
    pipeline = Pipeline([*repair.steps(), ("model", RandomForestClassifier(100, random_state=0))])
    run_id = fitgate.log_model(pipeline.fit(features, train["RealBug"]))
    # `mlflow models serve -m runs:/RUN/model --env-manager local` serves the same over HTTP.
    served = mlflow.pyfunc.load_model(f"runs:/{run_id}/model")
    with warnings.catch_warnings(record=True, action="always") as caught:
        risks = served.predict(requests.drop(columns=ignore))[:, 1]
    for warning in caught:
        if warning.category is fitgate.NewDataWarning:
            print(f"The served model warns: {warning.message}")
    return roc_auc_score(new["RealBug"], risks)


print(f"AUC on the next release: {served_auc([]):.2f}\n")

report = fitgate.check(requests, against=features)
print(report)

# Every file of the first release had been changed, and most files of the next have not. The model
# never saw such a file, so the columns that count commits mislead it. Gaps, it can fill.
stuck = [name for found in report.findings if found.code == "stuck" for name in found.columns]
print(f"\nLeaving out {', '.join(stuck)}.")
print(f"AUC on the next release, without them: {served_auc(stuck):.2f}")
