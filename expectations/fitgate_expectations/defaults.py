"""Default thresholds and allowed choices. Imports nothing, so that `--help` stays quick."""

CORRELATION = 0.7
VIF = 5.0
MISSINGNESS = 0.05
IMBALANCE = 4.0
CRITICAL_IMBALANCE = 10.0
LABELS = 0.03
NOISE = 0.03
MCAR_ALPHA = 0.01
LEAKAGE = 0.95
ASSOCIATION = 0.7
DUPLICATES = 0.1

CORRELATION_METHODS = ("spearman", "pearson", "kendall")
COLUMN_KINDS = ("number", "flag", "category", "date", "identifier", "text")
TARGET_KINDS = ("class", "count", "continuous")
