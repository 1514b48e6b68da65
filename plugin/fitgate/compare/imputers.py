"""The imputation study: which imputer best restores values that were removed on purpose."""

from collections.abc import Iterator

import pandas as pd
from scipy import stats

from fitgate.compare.comparison import METHOD_NAMES, TRIAL_KEYS, Comparison, Recommendation
from fitgate.compare.contest import Contest, margin, named
from fitgate.compare.draws import IMPUTERS, column_errors, noisy_condition
from fitgate.compare.subject import Subject
from fitgate.core.settings import Settings
from fitgate.core.study_options import StudyOptions
from fitgate_expectations.checks.noise import panda_taus
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.progress import announce
from fitgate_expectations.wording import counted, joined

_FEWEST_RELATED_COLUMNS = 5


def experiment(subject: Subject, settings: Settings, options: StudyOptions) -> Comparison:
    """The study, on a prepared table."""
    errors = column_errors(subject, options, settings.seed)
    scores = errors.groupby([*TRIAL_KEYS, "draw"], sort=False)["error"].mean().reset_index()
    clean = scores[scores["noise"] == 0]
    mechanism, rate = noisy_condition(options)
    noisy = scores[(scores["mechanism"] == mechanism) & (scores["rate"] == rate)]
    announce("Ranking the columns by noise")
    columns = _by_column(subject, errors[errors["noise"] == 0])
    mechanisms = _by_mechanism(clean)
    recommendation = _recommend(clean, mechanisms)
    return Comparison(
        "imputers",
        subject.source,
        settings.target,
        len(subject.features),
        subject.features.shape[1],
        design=(
            f"Values were removed from {counted(len(columns), 'column')}, in "
            f"{counted(scores['draw'].nunique(), 'draw')} per trial. The error is the mean "
            "absolute error over the column's mean absolute deviation, so lower is better."
        ),
        results=_summary(clean, TRIAL_KEYS[:-1]),
        scores=scores,
        details={
            "mechanisms": mechanisms,
            "columns": columns,
            "noise": _summary(noisy, TRIAL_KEYS),
        },
        recommendation=recommendation,
        remarks=(*_rank_remark(columns, recommendation.method), *_noise_remark(noisy)),
        notes=subject.notes,
    )


def _summary(scores: pd.DataFrame, keys: tuple[str, ...]) -> pd.DataFrame:
    trials = scores.groupby(list(keys), sort=False)["error"]
    return trials.agg(error="mean", error_margin=margin).reset_index()


def _contest(scores: pd.DataFrame) -> Contest:
    # A draw uses the same columns and random numbers in every trial, so it is one sample.
    return Contest(-scores.pivot_table("error", "draw", "method")[list(IMPUTERS)])


def _by_mechanism(scores: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for mechanism, its in scores.groupby("mechanism", sort=False):
        contest = _contest(its)
        verdict = {"best": contest.best, "within_noise": list(contest.level_with(contest.best))}
        rows.append({"mechanism": mechanism, **-contest.scores.mean(), **verdict})
    return pd.DataFrame(rows)


def _by_column(subject: Subject, errors: pd.DataFrame) -> pd.DataFrame:
    """Each scored column's PANDA rank, 1 for the noisiest, and each method's mean error on it."""
    profile = FrameProfile(subject.features, subject.kinds, screen=False)
    taus = pd.Series(panda_taus(profile, subject.ordered), dtype=float)
    ranks = pd.DataFrame({"noise_rank": taus.rank(method="min"), "tau": taus})
    by_method = errors.pivot_table("error", "column", "method")[list(IMPUTERS)]
    return ranks.join(by_method, how="inner").rename_axis("column").reset_index()


def _recommend(scores: pd.DataFrame, mechanisms: pd.DataFrame) -> Recommendation:
    contest = _contest(scores)
    choice, errors = contest.choice, -contest.scores.mean()
    others = joined([f"{errors[m]:.2f} for {METHOD_NAMES[m]}" for m in IMPUTERS if m != choice])
    exceptions = [
        f"Under {row.mechanism}, {METHOD_NAMES[row.best]} does better."
        for row in mechanisms.itertuples()
        if choice not in (row.best, *row.within_noise)
    ]
    advice = f"Use {METHOD_NAMES[choice]}: its error is {errors[choice]:.2f}, against {others}."
    return contest.recommend(f"--impute {choice}", "error", advice, *exceptions)


def _rank_remark(columns: pd.DataFrame, method: str) -> Iterator[str]:
    ranked = columns[["noise_rank", method]].dropna()
    if len(ranked) < _FEWEST_RELATED_COLUMNS or ranked.nunique().min() < 2:
        yield "Too few columns were scored to relate their errors to their noise ranks."
        return
    rho, p_value = stats.spearmanr(-ranked["noise_rank"], ranked[method])
    found = "neither harder nor easier" if p_value >= 0.05 else "harder" if rho > 0 else "easier"
    yield (
        f"Columns that PANDA ranks as noisier are {found} for {METHOD_NAMES[method]} "
        f"(Spearman's rho {rho:.2f} over {len(ranked):,} columns, p = {p_value:.2g})."
    )


def _noise_remark(scores: pd.DataFrame) -> Iterator[str]:
    if not (most := scores["noise"].max()):
        return
    clean, noisy = (_contest(scores[scores["noise"] == noise]) for noise in (0, most))
    before, after = (-contest.scores[clean.best].mean() for contest in (clean, noisy))
    if noisy.beats(noisy.best, clean.best):
        outcome = f"{METHOD_NAMES[noisy.best]} overtakes it"
    elif level := noisy.level_with(clean.best):
        outcome = f"it is within the noise of {named(level)}"
    else:
        outcome = "it stays the best"
    yield (
        f"With {most:.0%} of the cells corrupted, the error of {METHOD_NAMES[clean.best]} goes "
        f"from {before:.2f} to {after:.2f}, and {outcome}."
    )
