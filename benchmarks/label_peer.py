"""Cleanlab on 5-fold boosting. It takes minutes, so its answers are kept beside the peers."""

import time

import numpy as np
from joblib import Memory
from threadpoolctl import threadpool_limits

from benchmarks.peers import HOME


@Memory(HOME, verbose=0).cache
def cleanlab(
    features: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Each row's suspicion, flag and held-out class, and the processor seconds."""
    from cleanlab.filter import find_label_issues
    from cleanlab.rank import get_label_quality_scores
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    start = time.process_time()
    model, folds = (
        HistGradientBoostingClassifier(),
        StratifiedKFold(5, shuffle=True, random_state=0),
    )
    with threadpool_limits(1):  # threads that wait would count as processor time
        chances = cross_val_predict(model, features, labels, cv=folds, method="predict_proba")
    flagged = find_label_issues(labels, chances, n_jobs=1)
    suspicion = 1 - get_label_quality_scores(labels, chances)
    return suspicion, flagged, chances.argmax(axis=1), time.process_time() - start
